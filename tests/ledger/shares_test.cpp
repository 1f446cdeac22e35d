// The division of the machine, on machines that hwloc makes up.
#include "runtime/cores/ledger/shares.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace eigentile::runtime::ledger {
namespace {

using Threads = std::vector<std::int64_t>;

CpuSet cpus(int first, int count) { return ~(~CpuSet() << count) << first; }

Threads threads_of(const std::vector<Claim>& claims) {
  Threads threads;
  for (const Share& share : compute_shares(load_topology("core:16 pu:1"), claims))
    threads.push_back(share.threads);
  return threads;
}

Claim claim(int cap, const CpuSet& mask = cpus(0, 16)) { return {.cap = cap, .mask = mask}; }

TEST(Shares, AreEqualUnlessACapOrAMaskSaysOtherwise) {
  EXPECT_EQ(threads_of({claim(16)}), (Threads{16}));
  EXPECT_EQ(threads_of({claim(16), claim(16), claim(16)}), (Threads{6, 5, 5}));
  EXPECT_EQ(threads_of({claim(2), claim(16), claim(0), claim(16)}), (Threads{2, 7, 0, 7}));
  EXPECT_EQ(threads_of({claim(16), claim(4, cpus(0, 4)), claim(4, cpus(0, 4))}), (Threads{12, 2, 2}));
  EXPECT_EQ(threads_of({claim(8, cpus(0, 8)), claim(8, cpus(4, 8))}), (Threads{6, 6}));
}

TEST(Shares, LeaveForeignLoadItsCoresButKeepOneThreadEach) {
  Claim polite = claim(16);
  polite.foreign_load = 4;
  EXPECT_EQ(threads_of({polite}), (Threads{12}));
  EXPECT_EQ(threads_of({polite, polite}), (Threads{6, 6}));
  polite.foreign_load = 16;
  EXPECT_EQ(threads_of({polite, polite}), (Threads{1, 1}));
}

TEST(Shares, DivideAQuotaAmongThoseThatDrawOnIt) {
  const Claim limited{.cap = 6, .quota_group = 77, .quota = 6, .mask = cpus(0, 16)};
  EXPECT_EQ(threads_of({limited, limited, claim(16)}), (Threads{3, 3, 10}));
}

TEST(Shares, PinNobodyInACrowdOrAlone) {
  const Topology topology = load_topology("core:16 pu:1");
  for (const Share& share : compute_shares(topology, std::vector(17, claim(16)))) {
    EXPECT_EQ(share, (Share{1, cpus(0, 16)}));
  }
  EXPECT_EQ(compute_shares(topology, std::vector{claim(4)}).front(), (Share{4, cpus(0, 16)}));
}

TEST(Shares, KeepTheThreadsOfACoreTogetherHoweverTheyAreNumbered) {
  const Topology topology = load_topology("core:4 pu:2(indexes=0,4,1,5,2,6,3,7)");
  const auto shares = compute_shares(topology, std::vector(2, claim(8, cpus(0, 8))));
  EXPECT_EQ(to_list(shares.front().cpus), (std::vector{0, 1, 4, 5}));
}

TEST(Shares, LieNearTheirGpus) {
  std::vector claims(4, claim(64, cpus(0, 64)));
  claims[1].near_gpu = claims[2].near_gpu = cpus(32, 32);
  claims[3].near_gpu = cpus(0, 32);
  const auto shares = compute_shares(load_topology("pack:2 numa:1 core:16 pu:2"), claims);
  for (const int k : {1, 2, 3}) EXPECT_EQ(size_of(shares[k].cpus & claims[k].near_gpu), 16) << k;
}

TEST(GpuChoice, SpreadsProcessesAndMovesNoneWithoutCause) {
  const std::vector<std::string> gpus{"a", "b", "c"};
  std::vector<std::string> taken{"", "elsewhere"};
  for (std::uint64_t salt = 0; salt < 6; ++salt)
    taken.push_back(gpus[least_taken(gpus, taken, {}, salt * salt)]);
  for (const std::string& gpu : gpus) EXPECT_EQ(std::ranges::count(taken, gpu), 2);
  EXPECT_EQ(least_taken(gpus, taken, 2, 0), 2);
  taken.emplace_back("c");
  EXPECT_NE(least_taken(gpus, taken, 2, 0), 2);
}

struct Machine {
  const char* description;
  int cpus;
};

class SharesOn : public testing::TestWithParam<Machine> {
 protected:
  int draw(int least, int most) { return std::uniform_int_distribution(least, most)(random); }

  CpuSet random_mask() {
    const int first = draw(0, size - 1);
    const CpuSet range = cpus(first, draw(1, size - first));
    CpuSet scattered = cpus(first, 1);
    for (int cpu = 0; cpu < size; ++cpu) scattered[cpu] = scattered[cpu] || draw(0, 3) == 0;
    return std::array{cpus(0, size), range, scattered}.at(draw(0, 2));
  }

  const int size = GetParam().cpus;
  const Topology topology = load_topology(GetParam().description);
  std::mt19937 random{1};
};

/// Hall's condition: no group of claims runs more threads than its masks have CPUs.
bool fits(const std::vector<Claim>& claims, const Threads& threads) {
  for (unsigned group = 1; group < 1U << claims.size(); ++group) {
    CpuSet available;
    std::int64_t needed = 0;
    for (std::size_t k = 0; k < claims.size(); ++k) {
      if ((group >> k & 1) == 0) continue;
      available |= claims[k].mask;
      needed += threads[k];
    }
    if (needed > size_of(available)) return false;
  }
  return true;
}

/// Nobody can gain a thread for nothing, or at the cost of one who has at least two more.
void expect_max_min_fair(const std::vector<Claim>& claims, const Threads& threads) {
  for (std::size_t gainer = 0; gainer < claims.size(); ++gainer) {
    if (threads[gainer] == claims[gainer].cap) continue;
    Threads more = threads;
    ++more[gainer];
    EXPECT_FALSE(fits(claims, more)) << "a CPU is wasted";
    for (std::size_t loser = 0; loser < claims.size(); ++loser) {
      Threads moved = more;
      --moved[loser];
      EXPECT_FALSE(threads[loser] > more[gainer] && fits(claims, moved)) << "it could be fairer";
    }
  }
}

TEST_P(SharesOn, RandomClaimsAreFairDisjointAndWithinCapsAndMasks) {
  for (int trial = 0; trial < 200; ++trial) {
    SCOPED_TRACE(trial);
    std::vector<Claim> claims(draw(1, 7));
    for (Claim& each : claims) {
      each = {.cap = draw(1, size),
              .mask = random_mask(),
              .near_gpu = draw(0, 1) == 0 ? CpuSet() : random_mask()};
    }
    const std::vector<Share> shares = compute_shares(topology, claims);
    const bool crowded = !fits(claims, Threads(claims.size(), 1));
    Threads threads;
    CpuSet taken;
    for (std::size_t k = 0; k < claims.size(); ++k) {
      const Share& share = shares[k];
      ASSERT_GE(share.threads, 1);
      ASSERT_LE(share.threads, std::min(claims[k].cap, size_of(share.cpus)));
      ASSERT_TRUE((share.cpus & ~claims[k].mask).none());
      ASSERT_TRUE(crowded || (share.cpus & taken).none());
      taken |= share.cpus;
      threads.push_back(share.threads);
    }
    if (!crowded) expect_max_min_fair(claims, threads);
  }
}

TEST_P(SharesOn, EqualClaimsEachGetAWholeDomainWhereOneHasTheRightSize) {
  int sizes_checked = 0;
  for (int count = 1; count < size; ++count) {
    if (size % count != 0 || std::ranges::count(topology.domains, size / count, size_of) == 0) continue;
    ++sizes_checked;
    for (const Share& share : compute_shares(topology, std::vector(count, claim(size, cpus(0, size))))) {
      EXPECT_EQ(std::ranges::count(topology.domains, share.cpus), 1) << count << " claims";
    }
  }
  EXPECT_GT(sizes_checked, 0);
}

INSTANTIATE_TEST_SUITE_P(Machines, SharesOn,
                         testing::Values(Machine{"core:4 pu:1", 4}, Machine{"core:8 pu:2", 16},
                                         Machine{"pack:2 numa:1 core:12 pu:2", 48},
                                         Machine{"pack:2 numa:4 l3:4 core:8 pu:1", 256},
                                         Machine{"pack:2 numa:2 l3:8 core:8 pu:2", 512}),
                         [](const auto& machine) { return std::to_string(machine.param.cpus) + "_cpus"; });

}  // namespace
}  // namespace eigentile::runtime::ledger
