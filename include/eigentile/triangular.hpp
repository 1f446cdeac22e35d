// The Cholesky factorisation, and triangular systems.
#pragma once

#include <eigentile/blas.hpp>
#include <eigentile/detail/forms.hpp>

namespace eigentile {

struct TriangularOptions {
  /// The triangle that is read. The other one may hold anything, and so may a unit diagonal.
  Triangle triangle = Triangle::lower;
  blas::Diagonal diagonal = blas::Diagonal::stored;
};

namespace detail {
inline Routine cholesky_routine(Triangle triangle) { return {"cholesky", {.triangle = triangle}}; }
inline Routine triangular_routine(const TriangularOptions& options) {
  Routine routine{"solve_triangular"};
  routine.options.triangle = options.triangle;
  routine.options.unit_diagonal = options.diagonal == blas::Diagonal::unit;
  return routine;
}
}  // namespace detail

/// The lower triangular l with a = l l^H, or the upper triangular r with a = r^H r. It reads the same
/// triangle of a, and fails with NotPositiveDefinite if there is no such factor.
template <SolverInput A>
auto cholesky(const A& a, Triangle triangle = Triangle::lower, const Execution& execution = {},
              Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::cholesky_routine(triangle), execution, statuses, a);
}

/// The x with a x = b. It fails with SingularMatrix if a has a zero on its diagonal.
template <class A, class B>
  requires InputPair<A, B>
auto solve_triangular(const A& a, const B& b, const TriangularOptions& options = {},
                      const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsMatrix>(detail::triangular_routine(options), execution, statuses, a, b);
}

namespace async {

template <MatrixInput A>
auto cholesky(const A& a, Triangle triangle = Triangle::lower, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::cholesky_routine(triangle), execution, a);
}

template <MatrixInput A, MatrixInput<typename A::Element> B>
auto solve_triangular(const A& a, const B& b, const TriangularOptions& options = {},
                      const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>(detail::triangular_routine(options), execution, a, b);
}

}  // namespace async

namespace into {

template <ArrayInput A>
void cholesky(const A& a, const OutputOf<A>& factor, Triangle triangle = Triangle::lower,
              const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::cholesky_routine(triangle), {detail::array_of(a)},
                     detail::OutputArrays{factor.array, statuses.array}, execution);
}

template <ArrayInput A, ArrayInput B>
  requires InputPair<A, B>
void solve_triangular(const A& a, const B& b, const OutputOf<A>& x, const TriangularOptions& options = {},
                      const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into(detail::triangular_routine(options), {detail::array_of(a), detail::array_of(b)},
                     detail::OutputArrays{x.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
