#include "runtime/config/settings.hpp"

#include <algorithm>
#include <array>
#include <eigentile/error.hpp>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <filesystem>
#include <map>
#include <utility>

#include "runtime/os/fork.hpp"
#include "runtime/os/text.hpp"

namespace eigentile::runtime {
namespace {

[[noreturn]] void reject(std::string_view variable, std::string_view value, std::string_view accepted) {
  throw InvalidArgument(std::string(variable) + " cannot be \"" + std::string(value) + "\": it accepts " +
                        std::string(accepted));
}

std::string default_cache_directory() {
  if (const auto cache = environment_variable("XDG_CACHE_HOME")) return std::string(*cache) + "/eigentile";
  if (const auto home = environment_variable("HOME")) return std::string(*home) + "/.cache/eigentile";
  return {};
}

std::string default_ledger_directory() { return "/dev/shm/eigentile"; }

/// A value that is read from its variable on first use, unless it has been set.
template <class T>
class Variable {
 public:
  void set(T value) { value_ = std::move(value); }

  const T& get(const char* name, const auto& parse, const auto& fallback) {
    if (!value_) {
      const auto text = environment_variable(name);
      value_.emplace(text ? T(parse(*text)) : T(fallback()));
    }
    return *value_;
  }
  const T& get(const char* name, const auto& parse) {
    return get(name, parse, [] { return T{}; });
  }

 private:
  std::optional<T> value_;
};

struct Variables {
  ForkSafeMutex mutex;
  Variable<BudgetSetting> budget;
  Variable<GpuSetting> gpus;
  Variable<std::optional<std::size_t>> gpu_memory;
  Variable<bool> deterministic;
  Variable<std::string> cache_directory;
  Variable<std::string> ledger_directory;
  Variable<TraceSetting> trace;
  std::map<std::uint64_t, BudgetSetting> budget_scopes;
  std::uint64_t scopes_opened = 0;

  const std::string& get_ledger() {
    return ledger_directory.get("EIGENTILE_LEDGER", parse_ledger, default_ledger_directory);
  }
  const TraceSetting& get_trace() { return trace.get("EIGENTILE_TRACE", parse_trace); }
};

Variables& variables() {
  static auto& instance = *new Variables;
  return instance;
}

template <class T>
void set(Variable<T> Variables::* variable, std::type_identity_t<T> value) {
  const std::lock_guard lock(variables().mutex);
  (variables().*variable).set(std::move(value));
}

}  // namespace

BudgetSetting parse_budget(std::string_view text) {
  if (text == "auto") return {};
  if (text.ends_with('%')) {
    const auto percent = parse_number<double>(text.substr(0, text.size() - 1));
    if (percent && *percent >= 0 && *percent <= 100) return {BudgetSetting::Kind::percent, *percent};
  } else if (const auto cores = parse_number<int>(text); cores && *cores >= 0) {
    return {BudgetSetting::Kind::cores, static_cast<double>(*cores)};
  }
  reject("EIGENTILE_CPU_BUDGET", text, "auto, a number of cores, a percentage up to 100%, or 0 for GPU only");
}

GpuSetting parse_gpus(std::string_view text) {
  if (text == "auto") return {};
  if (text == "all") return {GpuSetting::Kind::all};
  if (text == "none") return {GpuSetting::Kind::none};
  GpuSetting setting{GpuSetting::Kind::list};
  for (const std::string_view field : split_at(',', text)) {
    const auto ordinal = parse_number<int>(field);
    if (!ordinal || *ordinal < 0) reject("EIGENTILE_GPUS", text, "auto, all, none, or a list such as 0,2");
    setting.ordinals.push_back(*ordinal);
  }
  return setting;
}

std::size_t parse_gpu_memory(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  static constexpr std::array units{
      Unit{"KiB", 0x1p10}, Unit{"MiB", 0x1p20}, Unit{"GiB", 0x1p30}, Unit{"TiB", 0x1p40}, Unit{"KB", 1e3},
      Unit{"MB", 1e6},     Unit{"GB", 1e9},     Unit{"TB", 1e12},    Unit{"B", 1},        Unit{"", 1}};
  const auto& [suffix, bytes] = *std::ranges::find_if(units, [&](Unit u) { return text.ends_with(u.first); });
  const auto amount = parse_number<double>(text.substr(0, text.size() - suffix.size()));
  if (amount && *amount >= 0 && *amount * bytes < 0x1p62) return static_cast<std::size_t>(*amount * bytes);
  reject("EIGENTILE_GPU_MEMORY", text, "a size such as 512MiB or 4GiB");
}

bool parse_deterministic(std::string_view text) {
  if (text != "0" && text != "1") reject("EIGENTILE_DETERMINISTIC", text, "0 or 1");
  return text == "1";
}

std::string parse_ledger(std::string_view text) {
  if (text == "off") return {};
  // The slash keeps "0" or "OFF" from becoming a directory.
  std::error_code error;
  const auto path = std::filesystem::absolute(text, error);
  if (text.find('/') != std::string_view::npos && !error) return path;
  reject("EIGENTILE_LEDGER", text, "off, or a directory such as /run/eigentile or ./ledger");
}

TraceSetting parse_trace(std::string_view text) {
  if (text.empty()) return {};
  // A fault that showed only at exit would cost the whole run.
  std::error_code error;
  const auto path = std::filesystem::absolute(text, error);
  if (std::filesystem::is_directory(path.parent_path(), error) && !std::filesystem::is_directory(path, error))
    return {path};
  reject("EIGENTILE_TRACE", text, "a file in a directory that exists, such as trace-%p.json");
}

Settings current_settings() {
  Variables& all = variables();
  const std::lock_guard lock(all.mutex);
  all.get_ledger();
  all.get_trace();
  return {all.budget_scopes.empty() ? all.budget.get("EIGENTILE_CPU_BUDGET", parse_budget)
                                    : all.budget_scopes.rbegin()->second,
          all.gpus.get("EIGENTILE_GPUS", parse_gpus),
          all.gpu_memory.get("EIGENTILE_GPU_MEMORY", parse_gpu_memory),
          all.deterministic.get("EIGENTILE_DETERMINISTIC", parse_deterministic)};
}

std::string cache_directory() {
  const std::lock_guard lock(variables().mutex);
  return variables().cache_directory.get("EIGENTILE_CACHE_DIR", std::identity(), default_cache_directory);
}

std::string ledger_directory() {
  const std::lock_guard lock(variables().mutex);
  return variables().get_ledger();
}

TraceSetting trace_setting() {
  const std::lock_guard lock(variables().mutex);
  return variables().get_trace();
}

void override_trace(const TraceSetting& trace) { set(&Variables::trace, trace); }

void override_budget(const BudgetSetting& budget) { set(&Variables::budget, budget); }

std::uint64_t open_budget_scope(const BudgetSetting& budget) {
  Variables& all = variables();
  const std::lock_guard lock(all.mutex);
  all.budget_scopes.emplace(++all.scopes_opened, budget);
  return all.scopes_opened;
}

void close_budget_scope(std::uint64_t scope) {
  const std::lock_guard lock(variables().mutex);
  variables().budget_scopes.erase(scope);
}

}  // namespace eigentile::runtime

namespace eigentile {

using runtime::Variables;

void set_gpus(std::string_view gpus) { runtime::set(&Variables::gpus, runtime::parse_gpus(gpus)); }
void set_gpu_memory_limit(std::size_t bytes) { runtime::set(&Variables::gpu_memory, bytes); }
void set_deterministic(bool enabled) { runtime::set(&Variables::deterministic, enabled); }
void set_ledger(std::string_view ledger) {
  runtime::set(&Variables::ledger_directory, runtime::parse_ledger(ledger));
}
void set_cache_directory(std::string_view path) {
  runtime::set(&Variables::cache_directory, std::string(path));
}

}  // namespace eigentile
