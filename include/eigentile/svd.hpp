// The singular value decomposition.
#pragma once

#include <eigentile/detail/forms.hpp>
#include <optional>

namespace eigentile {

/// For an m x n matrix with k = min(m, n).
enum class SvdMode {
  /// u is m x m and vh is n x n.
  full,
  /// u is m x k and vh is k x n.
  thin,
};

/// Only the `count` largest singular values and their vectors.
struct Top {
  explicit Top(Index count) : count(count) {}
  Index count;
};

/// a = u diag(s) vh. Values descend. In each column of u, the first entry of the largest magnitude is real
/// and positive; so it is in each row of vh beyond the first k.
template <class T, template <class> class Holder = Matrix>
struct Svd {
  Holder<T> u;
  Holder<Real<T>> s;
  Holder<T> vh;
};

namespace detail {
using AsSvd = AsStruct<Svd, 0, 1, 2>;
inline Routine svd_routine(Top top, bool vectors) {
  Routine routine{"svd"};
  routine.options.vectors = vectors;
  routine.options.subset = Range{0, top.count};
  return routine;
}
}  // namespace detail

template <SolverInput A>
auto svd(const A& a, SvdMode mode = SvdMode::full, const Execution& execution = {},
         Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsSvd>({"svd", detail::Options{.full = mode == SvdMode::full}}, execution,
                                         statuses, a);
}

template <SolverInput A>
auto svdvals(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Real, 1>>({"svd", detail::Options{.vectors = false}}, execution,
                                                  statuses, a);
}

template <SolverInput A>
auto svd(const A& a, Top top, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsSvd>(detail::svd_routine(top, true), execution, statuses, a);
}

template <SolverInput A>
auto svdvals(const A& a, Top top, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Real, 1>>(detail::svd_routine(top, false), execution, statuses, a);
}

namespace async {

template <MatrixInput A>
auto svd(const A& a, SvdMode mode = SvdMode::full, const Execution& execution = {}) {
  return detail::start_as<detail::AsSvd>({"svd", detail::Options{.full = mode == SvdMode::full}}, execution,
                                         a);
}

template <MatrixInput A>
auto svdvals(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 1>>({"svd", detail::Options{.vectors = false}}, execution, a);
}

template <MatrixInput A>
auto svd(const A& a, Top top, const Execution& execution = {}) {
  return detail::start_as<detail::AsSvd>(detail::svd_routine(top, true), execution, a);
}

template <MatrixInput A>
auto svdvals(const A& a, Top top, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 1>>(detail::svd_routine(top, false), execution, a);
}

}  // namespace async

namespace into {

/// The shapes of `u` and `vh` choose between the thin and the square factors.
template <ArrayInput A, class T = typename A::Element>
void svd(const A& a, const OutputOf<A>& u, const Output<Real<T>>& s, const OutputOf<A>& vh,
         const Execution& execution = {}, const Output<Status>& statuses = {}) {
  const detail::Array input = detail::array_of(a);
  const Index k = std::min(input.rows, input.cols);
  const bool full = (u.array && u.array->cols > k) || (vh.array && vh.array->rows > k);
  detail::solve_into({"svd", {.vectors = u.array || vh.array, .full = full}}, {input},
                     detail::OutputArrays{u.array, s.array, vh.array, statuses.array}, execution);
}

template <ArrayInput A, class T = typename A::Element>
void svd(const A& a, const OutputOf<A>& u, const Output<Real<T>>& s, const OutputOf<A>& vh, Top top,
         const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::svd_routine(top, u.array || vh.array), {detail::array_of(a)},
                     detail::OutputArrays{u.array, s.array, vh.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
