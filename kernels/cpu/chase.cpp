#include "kernels/band.hpp"
#include "kernels/cpu/short_reflectors.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

/// `left` and `right` point at this step's reflectors.
template <class T>
void update_blocks(Problem problem, Tile<T> beside, Tile<T> diagonal, T* left, T* right) {
  const Index rows = diagonal.rows;
  if (beside.cols > 1) reflect_columns(ShortReflector<T>::load(right - beside.cols, beside.cols), beside);
  const ShortReflector<T> h = annihilate(Side::left, beside.data, 1, rows);
  h.store(left, rows);
  reflect_rows(h, beside.block(0, 1, rows, beside.cols - 1));
  if (problem == Problem::tridiagonal) return reflect_hermitian(h, diagonal);
  reflect_rows(h, diagonal);
  const ShortReflector<T> g = annihilate(Side::right, diagonal.data, diagonal.ld, rows);
  g.store(right, rows);
  reflect_columns(g, diagonal.block(1, 0, rows - 1, rows));
}

template <class T>
EIGENTILE_VECTORIZE void chase_step(const ChaseWindow& window, Index sweep, Index step, Band<T> band, T* left,
                                    T* right) {
  const Index row = sweep + 1 + step * band_width;
  const auto update = [&](Index rows, Index cols) {
    update_blocks(window.problem, band.block(row, row - cols, rows, cols), band.block(row, row, rows, rows),
                  left + row, right + row);
  };
  // Sizes that the compiler knows keep the reflectors in registers.
  if (step > 0 && row + band_width <= window.order) return update(band_width, band_width);
  update(std::min(band_width, window.order - row), step == 0 ? 1 : band_width);
}

}  // namespace

template <class T>
void chase_bulges(const CpuContext&, ChaseWindow window, Tile<T> band, Tile<T> left, Tile<T> right) {
  // So many sweeps go down the band together, each a step behind the last, and share its blocks in L2.
  constexpr Index convoy = 8;
  if (window.problem == Problem::tridiagonal) right = left;
  const Band<T> matrix{band, window.columns().begin};
  const Index sweeps = window.sweeps.size();
  const Index end = std::min(window.steps.end, ceil_div(window.order, band_width) + sweeps);
  for (Index first = 0; first < sweeps; first += convoy) {
    for (Index lead = window.steps.begin; lead < end; ++lead) {
      for (Index j = first; j < std::min(first + convoy, sweeps); ++j) {
        const Index sweep = window.sweeps.begin + j;
        const Index step = lead - j;
        const Range steps = window.steps_of(sweep);
        if (steps.begin <= step && step < steps.end)
          chase_step(window, sweep, step, matrix, &left(0, j), &right(0, j));
      }
    }
  }
}

#define INSTANTIATE(T) \
  template void chase_bulges<T>(const CpuContext&, ChaseWindow, Tile<T>, Tile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
