#include "kernels/spectrum/spectrum.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/lapack_drivers.hpp"
#include "kernels/elementwise/copy.hpp"

namespace eigentile::kernels {

template <class R>
void find_values(const CpuContext& context, Problem problem, ConstTile<double> diagonals, Index first,
                 Tile<double> values) {
  const Index n = diagonals.rows;
  const Tile<double> work = context.scratch<double>(n, 6);
  bool converged = false;
  if (problem == Problem::tridiagonal) {
    converged = lapack::tridiagonal_values(diagonals, work.block(0, 0, n, 2));
  } else {
    copy(context, diagonals.view(), work.block(0, 0, n, 2));
    int info = 0;
    lapack::dlasq1_(lapack::Int(n), &work(0, 0), &work(0, 1), &work(0, 2), &info);
    lapack::order_lone_pair(work.data, n);
    converged = info == 0;
  }
  if (!converged) throw NumericalError("the iteration for the values did not converge");
  std::copy_n(&work[first], values.rows, values.data);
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
