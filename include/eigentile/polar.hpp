// The polar decomposition of a matrix of any shape and rank.
#pragma once

#include <eigentile/detail/forms.hpp>

namespace eigentile {

/// a = u p. u has the shape of a, and orthonormal columns or, if it is wide, rows. p is Hermitian and
/// positive semidefinite. Below full rank, u is one of many.
template <class T, template <class> class Holder = Matrix>
struct Polar {
  Holder<T> u;
  Holder<T> p;
};

template <SolverInput A>
auto polar(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsStruct<Polar, 0, 1>>({"polar"}, execution, statuses, a);
}

namespace async {

template <MatrixInput A>
auto polar(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsStruct<Polar, 0, 1>>({"polar"}, execution, a);
}

}  // namespace async

namespace into {

template <ArrayInput A>
void polar(const A& a, const OutputOf<A>& u, const OutputOf<A>& p, const Execution& execution = {},
           const Output<Status>& statuses = {}) {
  detail::solve_into({"polar"}, {detail::array_of(a)}, detail::OutputArrays{u.array, p.array, statuses.array},
                     execution);
}

}  // namespace into

}  // namespace eigentile
