// The parts of eigentile._core. Its interface is declared in eigentile/_core.pyi.
#pragma once

#include <nanobind/nanobind.h>

#include <eigentile/detail/routine.hpp>

namespace eigentile::python {

namespace nb = nanobind;

/// From the options that Python gives, directly or through XLA.
detail::Routine routine_of(std::string_view name, bool with_statuses, detail::Options options, bool upper,
                           Index begin, std::optional<Index> end);

void bind_arrays(nb::module_& module);
void bind_call(nb::module_& module);
void bind_xla(nb::module_& module);
void bind_settings(nb::module_& module);
void bind_reports(nb::module_& module);

}  // namespace eigentile::python
