// What a process tells the others, and its bytes in a file. docs/sharing.md gives the layout.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "runtime/cores/ledger/shares.hpp"

namespace eigentile::runtime::ledger {

/// The newest. Version 1 differs only in that its sets hold 1024 CPUs.
inline constexpr std::uint64_t record_version = 2;

/// Text of fixed size, padded with zeros.
using Label = std::array<char, 16>;

Label to_label(std::string_view text);
/// Safe to print, whatever the bytes.
std::string to_text(const Label& label);

struct Record {
  std::int32_t pid = 0;
  /// Whether the claim stands.
  std::int32_t busy = 0;
  /// When this was written, by `heartbeat_clock`.
  std::uint64_t heartbeat = 0;
  /// The CPU time of the whole process by then.
  std::uint64_t cpu_nanoseconds = 0;
  Label name{};
  /// A PCI address.
  Label gpu{};
  Claim claim{};
  /// What the process made of the ledger when it last looked.
  Share share{};

  bool operator==(const Record&) const = default;
};

/// Nanoseconds of calendar time: containers may each have their own monotonic clock. When this one is set,
/// records look stale only until their next beat.
std::uint64_t heartbeat_clock();

/// Busy, with a heartbeat within a second of `now`.
bool claims_cores(const Record& record, std::uint64_t now);

using RecordBytes = std::vector<std::byte>;
inline constexpr std::size_t max_record_bytes = sizeof(Record) + 3 * sizeof(std::uint64_t);

enum class Flaw { corrupt, other_version };

/// In the smallest version that holds the record's CPUs.
RecordBytes encode(const Record& record);
/// Accepts any bytes. The counts in a record that it returns lie between 0 and `max_cpus`.
std::variant<Record, Flaw> decode(std::span<const std::byte> bytes);

}  // namespace eigentile::runtime::ledger
