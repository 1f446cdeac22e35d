#include <nanobind/stl/string.h>

#include <eigentile/settings.hpp>
#include <eigentile/sharing.hpp>
#include <optional>

#include "gil.hpp"
#include "module.hpp"

namespace eigentile::python {
namespace {

/// Python does not say when an object dies, so this is closed by hand.
struct BudgetScope {
  std::optional<ScopedCpuBudget> scope;
};

}  // namespace

void bind_settings(nb::module_& module) {
  // A worker that calls a framework's allocator waits for the GIL, and may hold the library's locks.
  const nb::call_guard<WithoutGil> released;
  using Text = const std::string&;

  nb::class_<BudgetScope>(module, "BudgetScope")
      .def(nb::init<>())
      .def(
          "open", [](BudgetScope& self, Text budget) { self.scope.emplace(budget); }, released)
      .def("close", [](BudgetScope& self) { self.scope.reset(); }, released);

  module.def("cpu_budget", cpu_budget, released);
  module.def("set_cpu_budget", [](Text budget) { set_cpu_budget(budget); }, released);
  module.def("set_framework_threads", set_framework_threads);
  module.def("set_gpus", [](Text gpus) { set_gpus(gpus); }, released);
  module.def("set_gpu_memory_limit", set_gpu_memory_limit, released);
  module.def("set_deterministic", set_deterministic, released);
  module.def("set_cache_directory", [](Text path) { set_cache_directory(path); }, released);
  module.def("set_ledger", [](Text ledger) { set_ledger(ledger); }, released);
  module.def("set_trace", [](Text path, std::size_t events) { set_trace(path, events); }, released);
  module.def("write_trace", write_trace, released);
  module.def("warm_up", warm_up, released);
}

}  // namespace eigentile::python
