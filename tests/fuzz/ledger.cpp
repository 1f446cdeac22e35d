// Records are untrusted: the worst that any may cause is a poor share.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <numeric>

#include "runtime/cores/ledger/record.hpp"

namespace {

using namespace eigentile::runtime;
using namespace eigentile::runtime::ledger;

Topology machine_of_four_packages() {
  Topology topology{std::vector<int>(max_cpus), std::vector<CpuSet>(4)};
  std::iota(topology.order.begin(), topology.order.end(), 0);
  for (const int cpu : topology.order) topology.domains[cpu % 4].set(cpu);
  topology.domains.push_back(CpuSet().set());
  return topology;
}

bool is_printable(const Label& label) {
  return std::ranges::all_of(to_text(label), [](char c) { return c >= ' ' && c <= '~'; });
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::span bytes = std::as_bytes(std::span(data, size));
  decode(bytes);

  // And as several records with right checksums, which no mutation would hit.
  std::vector<Claim> claims;
  while (!bytes.empty()) {
    std::array<std::byte, sizeof(Record)> fields{};
    const std::size_t count = std::min(bytes.size(), fields.size());
    std::copy_n(bytes.begin(), count, fields.begin());
    bytes = bytes.subspan(count);
    const auto written = std::bit_cast<Record>(fields);
    const auto decoded = decode(encode(written));
    const Record* record = std::get_if<Record>(&decoded);
    if (record == nullptr) continue;
    if (*record != written || !is_printable(record->name) || !is_printable(record->gpu)) std::abort();
    claims_cores(*record, heartbeat_clock());
    claims.push_back(record->claim);
  }

  static const Topology topology = machine_of_four_packages();
  const std::vector<Share> shares = compute_shares(topology, claims);
  for (std::size_t k = 0; k < claims.size(); ++k) {
    const Claim& claim = claims[k];
    const bool asks = claim.cap > 0 && claim.mask.any();
    const auto [threads, cpus] = shares[k];
    if (threads < (asks ? 1 : 0) || threads > claim.cap || threads > size_of(cpus) ||
        (cpus & ~claim.mask).any()) {
      std::abort();
    }
  }
  return 0;
}
