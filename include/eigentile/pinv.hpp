// What the singular values say of a matrix: its pseudo-inverse, rank and condition number.
#pragma once

#include <eigentile/detail/forms.hpp>
#include <optional>

namespace eigentile {

/// Singular values up to the larger of `atol`, and `rtol` times the largest, count as zero.
struct RankOptions {
  double atol = 0;
  /// By default zero if there is an `atol`. Otherwise it is max(m, n) epsilon, but the longer side cannot
  /// raise it beyond epsilon^(2/3).
  std::optional<double> rtol{};
  /// A promise, with which only the lower triangle is read, and the faster eigensolver serves.
  bool hermitian = false;
};

namespace detail {
template <class>
using IndexFor = Index;
using AsRank = AsOne<IndexFor, 0>;
inline Routine rank_routine(std::string_view name, const RankOptions& options) {
  Routine routine{name};
  routine.options.rcond = options.rtol;
  routine.options.atol = options.atol;
  routine.options.hermitian = options.hermitian;
  return routine;
}
}  // namespace detail

template <SolverInput A>
auto pinv(const A& a, const RankOptions& options = {}, const Execution& execution = {},
          Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::rank_routine("pinv", options), execution, statuses, a);
}

/// As a 1 x 1 matrix on the input's device.
template <SolverInput A>
auto matrix_rank(const A& a, const RankOptions& options = {}, const Execution& execution = {},
                 Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsRank>(detail::rank_routine("matrix_rank", options), execution, statuses,
                                          a);
}

/// The largest singular value over the least, or infinity, as a 1 x 1 matrix on the input's device.
template <SolverInput A>
auto cond(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Real, 0>>({"cond"}, execution, statuses, a);
}

namespace async {

template <MatrixInput A>
auto pinv(const A& a, const RankOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::rank_routine("pinv", options), execution, a);
}

template <MatrixInput A>
auto matrix_rank(const A& a, const RankOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsRank>(detail::rank_routine("matrix_rank", options), execution, a);
}

template <MatrixInput A>
auto cond(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 0>>({"cond"}, execution, a);
}

}  // namespace async

namespace into {

template <ArrayInput A>
void pinv(const A& a, const OutputOf<A>& result, const RankOptions& options = {},
          const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::rank_routine("pinv", options), {detail::array_of(a)},
                     detail::OutputArrays{result.array, statuses.array}, execution);
}

template <ArrayInput A>
void matrix_rank(const A& a, const Output<Index>& rank, const RankOptions& options = {},
                 const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::rank_routine("matrix_rank", options), {detail::array_of(a)},
                     detail::OutputArrays{rank.array, statuses.array}, execution);
}

template <ArrayInput A>
void cond(const A& a, const Output<Real<typename A::Element>>& condition, const Execution& execution = {},
          const Output<Status>& statuses = {}) {
  detail::solve_into({"cond"}, {detail::array_of(a)}, detail::OutputArrays{condition.array, statuses.array},
                     execution);
}

}  // namespace into

}  // namespace eigentile
