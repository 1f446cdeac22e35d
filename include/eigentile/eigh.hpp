// Eigenvalues and eigenvectors of a real symmetric or complex Hermitian matrix.
#pragma once

#include <eigentile/detail/forms.hpp>
#include <optional>

namespace eigentile {

struct EighOptions {
  /// The triangle that is read. The other one, and the imaginary part of the diagonal, may hold anything.
  Triangle triangle = Triangle::lower;
  /// Only the eigenpairs at these positions in ascending order.
  std::optional<Range> subset{};
};

/// For a pencil of Hermitian matrices (a, b), where b is positive definite.
struct GeneralizedEighOptions {
  /// As in LAPACK: 1 for a x = w b x, 2 for a b x = w x, and 3 for b a x = w x.
  int type = 1;
  /// Of both matrices.
  Triangle triangle = Triangle::lower;
  std::optional<Range> subset{};
};

/// a = vectors diag(values) vectors^H. Values ascend. In each vector, the first entry of the largest
/// magnitude is real and positive.
template <class T, template <class> class Holder = Matrix>
struct Eigh {
  Holder<Real<T>> values;
  Holder<T> vectors;
};

namespace detail {
using AsEigh = AsStruct<Eigh, 0, 1>;
inline Routine eigh_routine(const EighOptions& options, bool vectors) {
  Routine routine{"eigh"};
  routine.options.vectors = vectors;
  routine.options.triangle = options.triangle;
  routine.options.subset = options.subset;
  return routine;
}
inline Routine eigh_routine(const GeneralizedEighOptions& options, bool vectors) {
  Routine routine{"eigh"};
  routine.options.vectors = vectors;
  routine.options.triangle = options.triangle;
  routine.options.subset = options.subset;
  routine.options.type = options.type;
  return routine;
}
}  // namespace detail

template <SolverInput A>
auto eigh(const A& a, const EighOptions& options = {}, const Execution& execution = {},
          Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsEigh>(detail::eigh_routine(options, true), execution, statuses, a);
}

template <SolverInput A>
auto eigvalsh(const A& a, const EighOptions& options = {}, const Execution& execution = {},
              Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Real, 0>>(detail::eigh_routine(options, false), execution, statuses,
                                                  a);
}

/// The vectors x of types 1 and 2 have x^H b x = I, and those of type 3 have x^H b^-1 x = I. Their signs are
/// those of the standard problem that the Cholesky factor of b gives. Without one, it fails with
/// NotPositiveDefinite.
template <class A, class B>
  requires InputPair<A, B>
auto eigh(const A& a, const B& b, const GeneralizedEighOptions& options = {}, const Execution& execution = {},
          Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsEigh>(detail::eigh_routine(options, true), execution, statuses, a, b);
}

template <class A, class B>
  requires InputPair<A, B>
auto eigvalsh(const A& a, const B& b, const GeneralizedEighOptions& options = {},
              const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Real, 0>>(detail::eigh_routine(options, false), execution, statuses,
                                                  a, b);
}

namespace async {

template <MatrixInput A>
auto eigh(const A& a, const EighOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsEigh>(detail::eigh_routine(options, true), execution, a);
}

template <MatrixInput A>
auto eigvalsh(const A& a, const EighOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 0>>(detail::eigh_routine(options, false), execution, a);
}

template <MatrixInput A, MatrixInput<typename A::Element> B>
auto eigh(const A& a, const B& b, const GeneralizedEighOptions& options = {},
          const Execution& execution = {}) {
  return detail::start_as<detail::AsEigh>(detail::eigh_routine(options, true), execution, a, b);
}

template <MatrixInput A, MatrixInput<typename A::Element> B>
auto eigvalsh(const A& a, const B& b, const GeneralizedEighOptions& options = {},
              const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 0>>(detail::eigh_routine(options, false), execution, a, b);
}

}  // namespace async

namespace into {

template <ArrayInput A, class T = typename A::Element>
void eigh(const A& a, const Output<Real<T>>& values, const OutputOf<A>& vectors,
          const EighOptions& options = {}, const Execution& execution = {},
          const Output<Status>& statuses = {}) {
  detail::solve_into(detail::eigh_routine(options, vectors.array.has_value()), {detail::array_of(a)},
                     detail::OutputArrays{values.array, vectors.array, statuses.array}, execution);
}

/// It has a name of its own, as `b` could be taken for the values.
template <ArrayInput A, ArrayInput B, class T = typename A::Element>
  requires InputPair<A, B>
void generalized_eigh(const A& a, const B& b, const Output<Real<T>>& values, const OutputOf<A>& vectors,
                      const GeneralizedEighOptions& options = {}, const Execution& execution = {},
                      const Output<Status>& statuses = {}) {
  detail::solve_into(detail::eigh_routine(options, vectors.array.has_value()),
                     {detail::array_of(a), detail::array_of(b)},
                     detail::OutputArrays{values.array, vectors.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
