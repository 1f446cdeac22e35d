// Batches of mid-sized matrices, whose members go through their tiled algorithm together.
#include "tests/batch/members.hpp"
#include "tests/support/older_gpus.hpp"
#include "tests/support/test_matrices.hpp"

namespace eigentile::test {
namespace {

constexpr Index order = 450;

class LockstepAccuracy : public BackendTest {
 protected:
  /// The members part ways in the kernels: in their scaling, their panels and their deflation.
  template <class T>
  static Batch<T> mixture(Index rows, Index cols, bool hermitian = false) {
    const Dense noise = gaussian(rows, cols, is_complex<T>);
    const Dense low_rank = generate(rows, cols, [&](Index i, Index j) { return noise(i / 3, j / 3); });
    const Dense identity = generate(rows, cols, [](Index i, Index j) { return Number(i == j ? 1 : 0); });
    const std::vector<double> scales = test_scales<T>();
    Members members{0.1 * scales[1] * low_rank, noise, identity, scales[2] * noise};
    if (hermitian) std::ranges::transform(members, members.begin(), hermitian_part);
    return stack<T>(members, device());
  }

  static bool ran_in_lockstep() { return last_report().reason.ends_with("in lock-step"); }

  template <class T>
  static void check(const Batch<T>& a, const auto& result) {
    EXPECT_TRUE(ran_in_lockstep()) << last_report().reason;
    EXPECT_TRUE(valid(unstack(a), result));
  }
};
ON_BACKENDS(LockstepAccuracy, Backend::gpu);

TEST_P(LockstepAccuracy, Eigh) {
  for_each_scalar([]<class T>() {
    const Batch<T> a = mixture<T>(order, order, true);
    const auto result = eigh(a);
    check(a, result);
    EXPECT_TRUE(close(unstack(eigvalsh(a)), unstack(result.values), 50.0 * order * epsilon<T>));
  });
}

TEST_P(LockstepAccuracy, Svd) {
  for_each_scalar([]<class T>() {
    const Batch<T> wide = mixture<T>(order - 100, 2 * order);
    check(wide, svd(wide, SvdMode::thin));
    const Batch<T> a = mixture<T>(order + 7, order);
    const auto result = svd(a, SvdMode::full);
    check(a, result);
    EXPECT_TRUE(close(unstack(svdvals(a)), unstack(result.s), 50.0 * order * epsilon<T>));
  });
}

TEST_P(LockstepAccuracy, Qr) {
  for_each_scalar([]<class T>() {
    const Batch<T> a = mixture<T>(3 * order, order + 70);
    check(a, qr(a));
  });
}

/// With so few multiprocessors for each member, eigh takes two stages.
TEST_P(LockstepAccuracy, OnOlderGpus) {
  const Batch<float> a = mixture<float>(order, order, true);
  for (const GpuLimits limits : {like_a100(12), like_rtx_3090(13), like_t4(14)}) {
    policy.most_of_a_gpu = limits;
    check(a, eigh(a));
    check(a, svd(a));
  }
}

TEST_P(LockstepAccuracy, ASubsetBesideABadMember) {
  constexpr Range subset{7, 40};
  Members members = random_members<double>(3, order, order, true);
  const Members whole = unstack(eigvalsh(stack<double>(members, device())));
  members[1](order - 1, 3) = std::nan("");
  Statuses statuses;
  const Members part =
      unstack(eigh(stack<double>(members, device()), {.subset = subset}, {}, &statuses).values);
  EXPECT_EQ(statuses, (Statuses{Status::ok, Status::non_finite, Status::ok}));
  EXPECT_TRUE(std::isnan(part[1][0].real()));
  for (const int k : {0, 2}) EXPECT_TRUE(close(part[k], block(whole[k], subset, {0, 1}), 1e-12));
}

TEST_P(LockstepAccuracy, InterleavedTransposedAndBroadcastMembers) {
  const Dense all = random<double>(3 * order, order);
  const Matrix<double> a = narrow<double>(all, device());
  const View<const double> first = a.view().block(0, 0, order, order).transposed();
  Members members;
  for (const Index k : {0, 1, 2, 0, 1, 2})
    members.push_back(adjoint(block(all, {k * order, (k + 1) * order}, {0, order})));
  const auto result = svd(BatchView<const double>{first, {{2, 0}, {3, order}}});
  EXPECT_TRUE(ran_in_lockstep());
  EXPECT_TRUE(valid(members, result));
  EXPECT_TRUE(close(unstack(result.u), unstack(svd(stack<double>(members, device())).u), 0));
  EXPECT_TRUE(valid(
      Members{members[2], members[1]},
      svd(BatchView<const double>{a.view().block(2 * order, 0, order, order).transposed(), {{2, -order}}})));
  EXPECT_TRUE(valid(Members(2, members[0]), svd(BatchView<const double>{first, {{2, 0}}})));
}

TEST_P(LockstepAccuracy, FewerAtATimeUnderAMemoryLimit) {
  const Batch<double> a = stack<double>(random_members<double>(12, order, order, true), device());
  set_gpu_memory_limit(128 << 20);
  check(a, eigh(a));
  EXPECT_FALSE(last_report().reason.ends_with("12 members in lock-step"));
}

}  // namespace
}  // namespace eigentile::test
