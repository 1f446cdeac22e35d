// The process's settings: each from its setter if that was called, else from its variable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace eigentile::runtime {

struct BudgetSetting {
  enum class Kind { automatic, cores, percent };
  Kind kind = Kind::automatic;
  double amount = 0;
};

struct GpuSetting {
  enum class Kind { automatic, all, none, list };
  Kind kind = Kind::automatic;
  std::vector<int> ordinals{};

  /// Whether the user has asked for GPUs, and not just allowed one.
  bool names_gpus() const { return kind == Kind::all || kind == Kind::list; }
};

struct Settings {
  BudgetSetting budget;
  GpuSetting gpus;
  std::optional<std::size_t> gpu_memory;
  bool deterministic = false;
};

struct TraceSetting {
  /// Absolute, with any "%p" still in it. Empty if tracing is off.
  std::string path;
  std::size_t events = 65536;
};

/// Variables are read until they are all valid; until then this throws InvalidArgument, naming the bad one.
Settings current_settings();

// Apart from the above, which every call copies.
/// Empty if there is nowhere to write.
std::string cache_directory();
/// Empty if the ledger is off.
std::string ledger_directory();
TraceSetting trace_setting();

BudgetSetting parse_budget(std::string_view text);
GpuSetting parse_gpus(std::string_view text);
std::size_t parse_gpu_memory(std::string_view text);
bool parse_deterministic(std::string_view text);
std::string parse_ledger(std::string_view text);
TraceSetting parse_trace(std::string_view text);

void override_budget(const BudgetSetting& budget);
void override_trace(const TraceSetting& trace);

/// The newest open scope hides the budget setting. Scopes of different threads may close in any order.
std::uint64_t open_budget_scope(const BudgetSetting& budget);
void close_budget_scope(std::uint64_t scope);

}  // namespace eigentile::runtime
