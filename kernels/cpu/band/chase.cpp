#include "kernels/band/band.hpp"
#include "kernels/cpu/band/short_reflectors.hpp"
#include "kernels/cpu/band/whole_step.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

/// What `WholeStep` does, on the smaller blocks at either end of a sweep.
template <class T>
struct PartialStep {
  static void reflect_columns(const ShortReflector<T>& g, Tile<T> a) {
    kernels::reflect_columns(g, a.block(1, 0, a.rows - 1, a.cols));
  }
  static void reflect_rows(const ShortReflector<T>& h, Tile<T> a) { kernels::reflect_rows(h, a); }
  static void reflect_hermitian(const ShortReflector<T>& h, Tile<T> a) { kernels::reflect_hermitian(h, a); }

  static ShortReflector<T> clear_bulge(const ShortReflector<T>& g, Tile<T> a) {
    kernels::reflect_columns(g, a);
    const ShortReflector<T> h = annihilate(Side::left, a.data, 1, a.rows);
    reflect_rows(h, a.block(0, 1, a.rows, a.cols - 1));
    return h;
  }
};

/// `left` and `right` point at this step's reflectors.
template <class Step, class T>
void update_blocks(Problem problem, Tile<T> beside, Tile<T> diagonal, T* left, T* right) {
  const Index rows = diagonal.rows;
  // A sweep's first step has a single column beside it, which no earlier reflector meets.
  const auto previous =
      beside.cols > 1 ? ShortReflector<T>::load(right - band_width, band_width) : ShortReflector<T>();
  const ShortReflector<T> h = Step::clear_bulge(previous, beside);
  h.store(left, rows);
  if (problem == Problem::tridiagonal) return Step::reflect_hermitian(h, diagonal);
  Step::reflect_rows(h, diagonal);
  const ShortReflector<T> g = annihilate(Side::right, diagonal.data, diagonal.ld, rows);
  g.store(right, rows);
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
      return update_blocks<PartialStep<T>>(window.problem, beside, diagonal, left + row, right + row);
    update_blocks<WholeStep<T, bytes>>(window.problem, beside, diagonal, left + row, right + row);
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
