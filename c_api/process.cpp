// What concerns the whole process: start and stop, settings and memory.
#include <array>
#include <eigentile/config.hpp>
#include <eigentile/memory.hpp>
#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>

#include "c_api/array.hpp"
#include "c_api/guard.hpp"
#include "runtime/config/settings.hpp"

namespace eigentile::c_api {
namespace {

struct Setting {
  std::string_view variable;
  void (*set)(std::string_view value);
};

constexpr std::array<Setting, 7> settings{{
    {"EIGENTILE_CPU_BUDGET", set_cpu_budget},
    {"EIGENTILE_GPUS", set_gpus},
    {"EIGENTILE_GPU_MEMORY",
     [](std::string_view size) { set_gpu_memory_limit(runtime::parse_gpu_memory(size)); }},
    {"EIGENTILE_DETERMINISTIC",
     [](std::string_view flag) { set_deterministic(runtime::parse_deterministic(flag)); }},
    {"EIGENTILE_LEDGER", set_ledger},
    {"EIGENTILE_CACHE_DIR", set_cache_directory},
    {"EIGENTILE_TRACE", [](std::string_view path) { set_trace(path); }},
}};

void set(const char* variable, const char* value) {
  if (variable == nullptr || value == nullptr)
    throw InvalidArgument("a variable or its value cannot be null");
  std::string known;
  for (const Setting& setting : settings) {
    if (setting.variable == variable) return setting.set(value);
    known.append(known.empty() ? "" : ", ").append(setting.variable);
  }
  throw InvalidArgument(std::string(variable) + " is none of " + known);
}

template <class T>
void store_if_wanted(T* target, T value) {
  if (target != nullptr) *target = value;
}

}  // namespace
}  // namespace eigentile::c_api

using namespace eigentile;
using namespace eigentile::c_api;

eigentile_status eigentile_start() { return guarded(warm_up); }

eigentile_status eigentile_stop() { return guarded(eigentile::shutdown); }

eigentile_status eigentile_set(const char* variable, const char* value) {
  return guarded([&] { set(variable, value); });
}

eigentile_status eigentile_cpu_budget(int32_t* threads) {
  return guarded([&] { store_if_wanted(threads, cpu_budget()); });
}

eigentile_status eigentile_memory_usage(int32_t device, size_t* in_use, size_t* peak, size_t* cached) {
  return guarded([&] {
    const MemoryUsage usage =
        device == EIGENTILE_PINNED ? pinned_memory_usage() : memory_usage(device_of(device));
    store_if_wanted(in_use, usage.in_use);
    store_if_wanted(peak, usage.peak);
    store_if_wanted(cached, usage.cached);
  });
}

eigentile_status eigentile_release_cached_memory() { return guarded(release_cached_memory); }

// NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it views a literal
const char* eigentile_version() { return version.data(); }
