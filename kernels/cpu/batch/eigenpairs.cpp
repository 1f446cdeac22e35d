#include "kernels/cpu/batch/eigenpairs.hpp"

#include "kernels/band/tridiagonalize.hpp"
#include "kernels/elementwise/columns.hpp"
#include "kernels/householder/householder.hpp"
#include "kernels/spectrum/leaves.hpp"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::kernels::batch {
namespace {

template <class T>
void transform_back(const CpuContext& context, Tile<T> reflectors, ConstTile<T> taus, Tile<T> z) {
  constexpr Index width = 32;
  const Tile<T> gram = context.scratch<T>(width, width);
  const Tile<T> factor = context.scratch<T>(width, width);
  T* work = context.scratch<T>(reflector_work(Side::left, width, z.rows, z.cols)).data;
  for (Index j = (reflectors.cols - 1) / width * width; j >= 0; j -= width) {
    const Index k = std::min(width, reflectors.cols - j);
    const Tile<T> v = reflectors.block(j, j, reflectors.rows - j, k);
    const Tile<T> t = factor.block(0, 0, k, k);
    make_unit_lower(context, v);
    form_block_factor(context, v, taus.block(0, j, 1, k), gram.block(0, 0, k, k), t);
    apply_reflectors(context, Entries::near_unit, Side::left, Op::none, v, t, z.block(j, 0, v.rows, z.cols),
                     work);
  }
}

}  // namespace

void* RepeatingContext::allocate(std::size_t bytes) const {
  if (used_ == blocks_.size()) blocks_.emplace_back();
  Tile<std::byte>& block = blocks_[used_++];
  if (block.rows < static_cast<Index>(bytes)) block = task_.scratch<std::byte>(static_cast<Index>(bytes));
  return block.data;
}

template <class T>
void find_eigenpairs(const CpuContext& context, Tile<T> a, Index first, Tile<Real<T>> values,
                     Tile<T> vectors) {
  using R = Real<T>;
  const Index n = a.rows;
  const Tile<T> taus = context.scratch<T>(1, n);
  const Tile<double> diagonals = context.scratch<double>(n, 2);
  tridiagonalize(context, a, taus, diagonals);

  const Tile<R> unsorted = context.scratch<R>(n);
  const Tile<R> real_vectors = context.scratch<R>(n, n);
  const Level whole{Problem::tridiagonal, 0, n, 1, n};
  solve_leaves<R>(context, whole, diagonals, unsorted, real_vectors, context.scratch<R>(n, n), {}, {});

  const Tile<double> sorted = context.scratch<double>(n);
  const Tile<Index> order = context.scratch<Index>(n);
  sort_values<R>(context, Problem::tridiagonal, unsorted, sorted, order);
  for (Index k = 0; k < values.rows; ++k) values[k] = static_cast<R>(sorted[first + k]);
  gather_columns(context, real_vectors, order.block(first, 0, vectors.cols, 1), vectors);
  transform_back(context, a.block(1, 0, n - 1, n - 1), taus, vectors.block(1, 0, n - 1, vectors.cols));
}

#define INSTANTIATE(T) \
  template void find_eigenpairs<T>(const CpuContext&, Tile<T>, Index, Tile<Real<T>>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
