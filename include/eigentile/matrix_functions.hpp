// Functions of a real symmetric or complex Hermitian matrix: V f(w) V^H for its eigenvalues w and vectors V.
// The results are exactly Hermitian. docs/api.md says what happens at eigenvalues near and below zero.
#pragma once

#include <eigentile/detail/forms.hpp>

namespace eigentile {

struct FunctionOptions {
  /// The triangle that is read.
  Triangle triangle = Triangle::lower;
  /// The function is that of a + shift I.
  double shift = 0;
};

namespace detail {
inline Routine function_routine(std::string_view name, const FunctionOptions& options, double exponent = 1) {
  Routine routine{name};
  routine.options.triangle = options.triangle;
  routine.options.exponent = exponent;
  routine.options.shift = options.shift;
  return routine;
}
}  // namespace detail

template <SolverInput A>
auto matrix_powerh(const A& a, double p, const FunctionOptions& options = {}, const Execution& execution = {},
                   Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::function_routine("matrix_powerh", options, p), execution,
                                            statuses, a);
}

template <SolverInput A>
auto matrix_sqrth(const A& a, const FunctionOptions& options = {}, const Execution& execution = {},
                  Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::function_routine("matrix_sqrth", options), execution,
                                            statuses, a);
}

template <SolverInput A>
auto matrix_logh(const A& a, const FunctionOptions& options = {}, const Execution& execution = {},
                 Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::function_routine("matrix_logh", options), execution,
                                            statuses, a);
}

template <SolverInput A>
auto matrix_exph(const A& a, const FunctionOptions& options = {}, const Execution& execution = {},
                 Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::function_routine("matrix_exph", options), execution,
                                            statuses, a);
}

namespace async {

template <MatrixInput A>
auto matrix_powerh(const A& a, double p, const FunctionOptions& options = {},
                   const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::function_routine("matrix_powerh", options, p), execution,
                                            a);
}

template <MatrixInput A>
auto matrix_sqrth(const A& a, const FunctionOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::function_routine("matrix_sqrth", options), execution, a);
}

template <MatrixInput A>
auto matrix_logh(const A& a, const FunctionOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::function_routine("matrix_logh", options), execution, a);
}

template <MatrixInput A>
auto matrix_exph(const A& a, const FunctionOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::function_routine("matrix_exph", options), execution, a);
}

}  // namespace async

namespace into {

template <ArrayInput A>
void matrix_powerh(const A& a, double p, const OutputOf<A>& result, const FunctionOptions& options = {},
                   const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::function_routine("matrix_powerh", options, p), {detail::array_of(a)},
                     detail::OutputArrays{result.array, statuses.array}, execution);
}

template <ArrayInput A>
void matrix_sqrth(const A& a, const OutputOf<A>& result, const FunctionOptions& options = {},
                  const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::function_routine("matrix_sqrth", options), {detail::array_of(a)},
                     detail::OutputArrays{result.array, statuses.array}, execution);
}

template <ArrayInput A>
void matrix_logh(const A& a, const OutputOf<A>& result, const FunctionOptions& options = {},
                 const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::function_routine("matrix_logh", options), {detail::array_of(a)},
                     detail::OutputArrays{result.array, statuses.array}, execution);
}

template <ArrayInput A>
void matrix_exph(const A& a, const OutputOf<A>& result, const FunctionOptions& options = {},
                 const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::function_routine("matrix_exph", options), {detail::array_of(a)},
                     detail::OutputArrays{result.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
