#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <eigentile/execution.hpp>
#include <eigentile/memory.hpp>

#include "gil.hpp"
#include "module.hpp"

namespace eigentile::python {
namespace {

void bind_report(nb::module_& module) {
  nb::class_<StageReport>(module, "StageReport", "The tasks of one stage. Times are sums over them.")
      .def_ro("name", &StageReport::name)
      .def_ro("cpu_tasks", &StageReport::cpu_tasks)
      .def_ro("gpu_tasks", &StageReport::gpu_tasks)
      .def_ro("cpu_seconds", &StageReport::cpu_seconds)
      .def_ro("gpu_seconds", &StageReport::gpu_seconds)
      .def_ro("launch_seconds", &StageReport::launch_seconds)
      .def_ro("transfer_seconds", &StageReport::transfer_seconds)
      .def_ro("waiting_seconds", &StageReport::waiting_seconds);

  nb::class_<DeviceReport>(module, "DeviceReport", "The work of one GPU, or of the host if `gpu` is None.")
      .def_prop_ro("gpu",
                   [](const DeviceReport& self) {
                     return self.device.is_gpu() ? std::optional(self.device.ordinal()) : std::nullopt;
                   })
      .def_ro("tasks", &DeviceReport::tasks)
      .def_ro("flops", &DeviceReport::flops)
      .def_ro("kernel_seconds", &DeviceReport::kernel_seconds)
      .def_ro("launch_seconds", &DeviceReport::launch_seconds)
      .def_ro("transfer_seconds", &DeviceReport::transfer_seconds)
      .def_ro("waiting_seconds", &DeviceReport::waiting_seconds)
      .def_ro("bytes_received", &DeviceReport::bytes_received)
      .def_ro("peak_memory", &DeviceReport::peak_memory);

  nb::class_<Report>(module, "Report", "Where an operation ran and why, and where its time went.")
      .def_ro("operation", &Report::operation)
      .def_ro("reason", &Report::reason)
      .def_ro("seconds", &Report::seconds)
      .def_ro("startup_seconds", &Report::startup_seconds)
      .def_ro("scheduled", &Report::scheduled)
      .def_ro("cpu_budget", &Report::cpu_budget)
      .def_ro("cpu_share", &Report::cpu_share)
      .def_ro("cpu_tasks", &Report::cpu_tasks)
      .def_ro("gpu_tasks", &Report::gpu_tasks)
      .def_ro("devices", &Report::devices)
      .def_ro("stages", &Report::stages)
      .def("__repr__", [](const Report& self) { return to_string(self); });

  module.def("last_report", last_report, "The report of this thread's last operation.");
}

void bind_memory(nb::module_& module) {
  const nb::call_guard<WithoutGil> released;
  nb::class_<MemoryUsage>(module, "MemoryUsage",
                          "Bytes in use, their peak, and bytes kept for the next call.")
      .def_ro("in_use", &MemoryUsage::in_use)
      .def_ro("peak", &MemoryUsage::peak)
      .def_ro("cached", &MemoryUsage::cached)
      .def("__repr__", [](const MemoryUsage& self) {
        return nb::str("MemoryUsage(in_use={}, peak={}, cached={})")
            .format(self.in_use, self.peak, self.cached);
      });

  module.def(
      "memory_usage",
      [](std::optional<int> gpu) { return memory_usage(gpu ? Device::gpu(*gpu) : Device::host()); },
      nb::arg("gpu") = nb::none(), released, "The library's memory on one GPU, or by default on the host.");
  module.def("pinned_memory_usage", pinned_memory_usage, released, "The library's page-locked host memory.");
  module.def("reset_peak_memory", reset_peak_memory, released, "Starts the peaks anew, on every device.");
  module.def("release_cached_memory", release_cached_memory, released,
             "Gives the memory that is kept for the next call back to the system.");
}

}  // namespace

void bind_reports(nb::module_& module) {
  bind_report(module);
  bind_memory(module);
}

}  // namespace eigentile::python
