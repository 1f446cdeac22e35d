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
  return {"eigh", {.vectors = vectors, .triangle = options.triangle, .subset = options.subset}};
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

namespace async {

template <MatrixInput A>
auto eigh(const A& a, const EighOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsEigh>(detail::eigh_routine(options, true), execution, a);
}

template <MatrixInput A>
auto eigvalsh(const A& a, const EighOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Real, 0>>(detail::eigh_routine(options, false), execution, a);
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

}  // namespace into

}  // namespace eigentile
