// Eigenvalues and right eigenvectors of any square matrix.
#pragma once

#include <eigentile/detail/forms.hpp>

namespace eigentile {

/// a vectors = vectors diag(values). The values are in no order, but a real matrix has its conjugate pairs
/// side by side, the positive imaginary part first. Each vector has norm one, and its first entry of the
/// largest magnitude is real and positive.
template <class T, template <class> class Holder = Matrix>
struct Eig {
  Holder<Complex<T>> values;
  Holder<Complex<T>> vectors;
};

namespace detail {
using AsEig = AsStruct<Eig, 0, 1>;
}

template <SolverInput A>
auto eig(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsEig>({"eig"}, execution, statuses, a);
}

template <SolverInput A>
auto eigvals(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsOne<Complex, 0>>({"eig", detail::Options{.vectors = false}}, execution,
                                                     statuses, a);
}

namespace async {

template <MatrixInput A>
auto eig(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsEig>({"eig"}, execution, a);
}

template <MatrixInput A>
auto eigvals(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsOne<Complex, 0>>({"eig", detail::Options{.vectors = false}}, execution,
                                                     a);
}

}  // namespace async

namespace into {

template <ArrayInput A, class T = typename A::Element>
void eig(const A& a, const Output<Complex<T>>& values, const Output<Complex<T>>& vectors,
         const Execution& execution = {}, const Output<Status>& statuses = {}) {
  detail::solve_into({"eig", {.vectors = vectors.array.has_value()}}, {detail::array_of(a)},
                     detail::OutputArrays{values.array, vectors.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
