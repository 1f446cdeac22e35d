#include "kernels/band.hpp"
#include "kernels/cpu/short_reflectors.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/cpu/whole_step.hpp"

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

/// The same for square blocks of the band's width.
template <class Step, class T>
void update_whole_blocks(Problem problem, Tile<T> beside, Tile<T> diagonal, T* left, T* right) {
  const auto h = Step::clear_bulge(ShortReflector<T>::load(right - band_width, band_width), beside);
  h.store(left, band_width);
  if (problem == Problem::tridiagonal) return Step::reflect_hermitian(h, diagonal);
  Step::reflect_rows(h, diagonal);
  const ShortReflector<T> g = annihilate(Side::right, diagonal.data, diagonal.ld, band_width);
  g.store(right, band_width);
  Step::reflect_columns(g, diagonal);
}

template <class T>
void chase_step(const ChaseWindow& window, Index sweep, Index step, Band<T> band, T* left, T* right) {
  const Index row = sweep + 1 + step * band_width;
  const Index rows = std::min(band_width, window.order - row);
  const Index cols = step == 0 ? 1 : band_width;
  const Tile<T> beside = band.block(row, row - cols, rows, cols);
  const Tile<T> diagonal = band.block(row, row, rows, rows);
  with_widest_vectors([&]<int bytes>() {
    if (rows < band_width || step == 0)
      return update_blocks(window.problem, beside, diagonal, left + row, right + row);
    update_whole_blocks<WholeStep<T, bytes>>(window.problem, beside, diagonal, left + row, right + row);
  });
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
