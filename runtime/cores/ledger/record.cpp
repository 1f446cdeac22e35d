#include "runtime/cores/ledger/record.hpp"

#include <algorithm>
#include <chrono>
#include <cstring>

namespace eigentile::runtime::ledger {
namespace {

constexpr std::uint64_t stale_nanoseconds = 1'000'000'000;
constexpr int cpus_in_version_1 = 1024;

struct Header {
  std::array<char, 8> magic{'e', 'i', 'g', 'e', 'n', 't', 'i', 'l'};
  std::uint64_t version = 0;
};

static_assert(max_record_bytes == 3184, "a new field needs a new record_version");

/// Calls `visit(address, bytes)` for what is stored of each field, in the file's order.
void for_each_field(auto& record, std::uint64_t version, const auto& visit) {
  const auto whole = [&](auto&... fields) { (visit(&fields, sizeof fields), ...); };
  const auto cpus = [&](auto& set) { visit(&set, (version == 1 ? cpus_in_version_1 : max_cpus) / 8); };
  whole(record.pid, record.busy, record.heartbeat, record.cpu_nanoseconds, record.name, record.gpu);
  whole(record.claim.cap, record.claim.foreign_load, record.claim.quota_group, record.claim.quota);
  cpus(record.claim.mask);
  cpus(record.claim.near_gpu);
  whole(record.share.threads);
  cpus(record.share.cpus);
}

/// FNV-1a. It also catches a read that overlaps a write.
std::uint64_t checksum_of(std::span<const std::byte> bytes) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : bytes) hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  return hash;
}

bool is_plausible(const Record& record) {
  const auto is_count = [](std::int64_t value) { return value >= 0 && value <= max_cpus; };
  return is_count(record.claim.cap) && is_count(record.claim.foreign_load) && is_count(record.claim.quota) &&
         is_count(record.share.threads);
}

}  // namespace

Label to_label(std::string_view text) {
  Label label{};
  text.copy(label.data(), label.size());
  return label;
}

std::string to_text(const Label& label) {
  std::string text(label.begin(), std::ranges::find(label, '\0'));
  std::ranges::replace_if(text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return text;
}

std::uint64_t heartbeat_clock() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

bool claims_cores(const Record& record, std::uint64_t now) {
  return record.busy != 0 &&
         std::max(now, record.heartbeat) - std::min(now, record.heartbeat) < stale_nanoseconds;
}

RecordBytes encode(const Record& record) {
  const CpuSet named = record.claim.mask | record.claim.near_gpu | record.share.cpus;
  const Header header{.version = (named >> cpus_in_version_1).none() ? 1 : record_version};
  RecordBytes bytes;
  const auto append = [&](const void* field, std::size_t size) {
    bytes.resize(bytes.size() + size);
    std::memcpy(&bytes[bytes.size() - size], field, size);
  };
  append(&header, sizeof header);
  for_each_field(record, header.version, append);
  const std::uint64_t checksum = checksum_of(bytes);
  append(&checksum, sizeof checksum);
  return bytes;
}

std::variant<Record, Flaw> decode(std::span<const std::byte> bytes) {
  std::size_t position = 0;
  const auto take = [&](void* field, std::size_t size) {
    if (position + size <= bytes.size()) std::memcpy(field, &bytes[position], size);
    position += size;
  };
  Header header;
  take(&header, sizeof header);
  if (header.magic != Header().magic || header.version == 0) return Flaw::corrupt;
  if (header.version > record_version) return Flaw::other_version;
  Record record;
  for_each_field(record, header.version, take);
  const std::size_t checked = position;
  std::uint64_t checksum = 0;
  take(&checksum, sizeof checksum);
  if (position > bytes.size() || checksum != checksum_of(bytes.first(checked)) || !is_plausible(record))
    return Flaw::corrupt;
  return record;
}

}  // namespace eigentile::runtime::ledger
