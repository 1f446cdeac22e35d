#include "kernels/spectrum/spectrum.hpp"

#include <algorithm>
#include <eigentile/error.hpp>
#include <numeric>

#include "kernels/cpu/lapack_drivers.hpp"

namespace eigentile::kernels {

template <class R>
void find_values(const CpuContext& context, Problem problem, ConstTile<double> diagonals, Index first,
                 Tile<double> values) {
  if (!lapack::values_of(context, problem, diagonals, first, values))
    throw NumericalError("the iteration for the values did not converge");
}

template <class R>
void sort_values(const CpuContext&, Problem problem, ConstTile<R> values, Tile<double> sorted,
                 Tile<Index> order) {
  const R sign = problem == Problem::tridiagonal ? 1 : -1;
  std::iota(order.data, order.data + order.rows, 0);
  std::ranges::sort(order.data, order.data + order.rows, {},
                    [&](Index i) { return std::pair(sign * values[i], i); });
  for (Index j = 0; j < order.rows; ++j) sorted[j] = values[order[j]];
}

#define INSTANTIATE(R)                                                                              \
  template void find_values<R>(const CpuContext&, Problem, ConstTile<double>, Index, Tile<double>); \
  template void sort_values<R>(const CpuContext&, Problem, ConstTile<R>, Tile<double>, Tile<Index>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels
