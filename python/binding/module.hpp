// The parts of eigentile._core. Its interface is declared in eigentile/_core.pyi.
#pragma once

#include <nanobind/nanobind.h>

#include <eigentile/detail/routine.hpp>

namespace eigentile::python {

namespace nb = nanobind;

/// From the options that Python gives, directly or through XLA. `given(name, T{})` is a std::optional<T>.
detail::Routine routine_of(std::string_view name, bool with_statuses, const auto& given) {
  detail::Options options{.rcond = given("rcond", 0.0),
                          .row_major = true,
                          .noise = given("noise", 0.0),
                          .epsilon = given("epsilon", 0.0)};
  const auto read = [&]<class T>(const char* key, T& option) {
    option = given(key, option).value_or(option);
  };
  read("vectors", options.vectors);
  read("full", options.full);
  read("values", options.values);
  read("exponent", options.exponent);
  read("shift", options.shift);
  read("unit_diagonal", options.unit_diagonal);
  read("atol", options.atol);
  read("hermitian", options.hermitian);
  options.type = static_cast<int>(given("type", Index{}).value_or(1));
  if (given("upper", false).value_or(false)) options.triangle = Triangle::upper;
  if (const std::optional<Index> end = given("end", Index{}))
    options.subset = Range{given("begin", Index{}).value_or(0), *end};
  return {name, options, with_statuses};
}

void bind_arrays(nb::module_& module);
void bind_call(nb::module_& module);
void bind_mpi(nb::module_& module);
void bind_xla(nb::module_& module);
void bind_settings(nb::module_& module);
void bind_reports(nb::module_& module);

}  // namespace eigentile::python
