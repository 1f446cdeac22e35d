// Applies the bulge chase's reflectors without GEMM, whose blocks of them would be half zeros.
//
// The same step of consecutive sweeps forms a staircase, which stays in L1 while it meets each packed panel
// of z. A few stairs at a time are applied in two passes over their rows, with their products in registers.
// Bound by the core's multiply-adds.
#include <array>

#include "kernels/band/band.hpp"
#include "kernels/cpu/band/packed_row.hpp"
#include "kernels/cpu/band/short_vectors.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

constexpr Index stairs = 64;
/// They share each staircase, whose reflectors lie far apart and are slow to fetch.
constexpr Index columns_at_once = 256;

/// The products of a flight, one row and an entry of a reflector fit in 16 registers, or in AVX-512's 32.
template <class T>
constexpr int flight_size = is_complex<T> ? 2 : 4;
template <class T, int vector_bytes>
using RowFor = PackedRow<T, vector_bytes, is_complex<T> || vector_bytes == 64 ? 4 : 3>;

/// A few consecutive stairs: reflector j begins at row j, and the last is applied first. For the adjoint,
/// it is applied last.
template <class T, Op op>
class Flight {
 public:
  static constexpr int size = flight_size<T>;

  /// From the diagonal of `stored` down. What lies beyond the tile counts as zero.
  void load(Tile<const T> stored) {
    for (Index j = 0; j < size; ++j) {
      const Index length = j < stored.cols ? std::clamp<Index>(stored.rows - j, 0, band_width) : 0;
      if (length == band_width) {
#pragma omp simd
        for (Index i = 0; i < band_width; ++i) v_[j][i] = stored(j + i, j);
      } else {
        for (Index i = 0; i < band_width; ++i) v_[j][i] = i < length ? stored(j + i, j) : T{};
      }
      const T tau = std::exchange(v_[j][0], T(1));
      minus_tau_[j] = op == Op::none ? -tau : -conjugate(tau);
    }
    for (Index j = 0; j < size; ++j) {
      for (Index k = 0; k < j; ++k) overlap_[k][j] = dot(v_[k] + j - k, v_[j], band_width);
    }
  }

  template <class Row>
  void apply(Row* rows) const {
    Row products[size];
    unrolled<size>([&](int j) { products[j].assign(rows[j]); });
    for_each_row<1>([&](Index i, const auto& for_each_reflector) {
      Row row;
      row.assign(rows[i]);
      for_each_reflector([&](int j) { products[j].add_multiple(conjugate(v_[j][i - j]), row); });
    });
    // Each product becomes the multiple of its reflector, which changes the products that are applied later.
    unrolled<size>([&]<int done>(std::integral_constant<int, done>) {
      constexpr int j = op == Op::none ? size - 1 - done : done;
      products[j].scale(minus_tau_[j]);
      unrolled<size - 1 - done>([&](int k) {
        if constexpr (op == Op::none) {
          products[k].add_multiple(overlap_[k][j], products[j]);
        } else {
          products[j + 1 + k].add_multiple(conjugate(overlap_[j][j + 1 + k]), products[j]);
        }
      });
    });
    for_each_row<0>([&](Index i, const auto& for_each_reflector) {
      Row row;
      row.assign(rows[i]);
      for_each_reflector([&](int j) { row.add_multiple(v_[j][i - j], products[j]); });
      rows[i].assign(row);
    });
  }

 private:
  /// Visits each row with the reflectors that reach it, not counting their first `skipped` entries.
  template <int skipped>
  static void for_each_row(const auto& visit) {
    unrolled<size - 1>([&]<int k>(std::integral_constant<int, k>) {
      visit(skipped + k, [](const auto& action) { unrolled<k + 1>(action); });
    });
#pragma GCC unroll 2
    for (Index i = skipped + size - 1; i < band_width; ++i) {
      visit(i, [](const auto& action) { unrolled<size>(action); });
    }
    unrolled<size - 1>([&]<int k>(std::integral_constant<int, k>) {
      visit(band_width + k,
            [](const auto& action) { unrolled<size - 1 - k>([&](int j) { action(k + 1 + j); }); });
    });
  }

  /// Each is followed by zeros.
  T v_[size][band_width + size]{};
  T minus_tau_[size];
  /// v_k^H v_j, for k < j.
  T overlap_[size][size];
};

template <class T>
void prefetch(Tile<const T> reflectors, Index row, Index sweep) {
  if (row + band_width >= reflectors.rows || sweep >= reflectors.cols) return;
  for (Index i = 0; i <= band_width; i += 64 / sizeof(T))
    __builtin_prefetch(&reflectors(row + i, sweep), 0, 2);
}

/// A step overlaps the step before it in later sweeps, so staircases go from the last sweeps to the first,
/// and downwards. The adjoint takes everything in reverse.
template <Op op, class T, class Row>
void apply_to_panels(ConstTile<T> reflectors, Tile<Row> panels) {
  constexpr Index size = flight_size<T>;
  const auto for_each = [](Index count, bool is_backwards, const auto& visit) {
    for (Index k = 0; k < count; ++k) visit(is_backwards == (op == Op::none) ? count - 1 - k : k);
  };
  std::array<Flight<T, op>, stairs / size> staircase;
  for_each(ceil_div(reflectors.cols, stairs), true, [&](Index group) {
    const Index first = group * stairs;
    for_each(ceil_div(reflectors.rows - first, band_width), false, [&](Index step) {
      const Index row = first + step * band_width;
      const Index next_row = op == Op::none ? row + band_width : std::max(row - band_width, first);
      const Index flights =
          ceil_div(std::min({stairs, reflectors.cols - first, reflectors.rows - row}), size);
      for (Index k = 0; k < flights; ++k) {
        const Index top = row + k * size;
        const Index sweep = first + k * size;
        staircase[k].load(reflectors.block(top, sweep, reflectors.rows - top, reflectors.cols - sweep));
      }
      for (Index panel = 0; panel < panels.cols; ++panel) {
        for (Index j = panel; j < stairs; j += panels.cols) prefetch(reflectors, next_row + j, first + j);
        for_each(flights, true, [&](Index k) { staircase[k].apply(&panels(row + k * size, panel)); });
      }
    });
  });
}

template <Op op, class T, class Row>
void apply_by_panels(const CpuContext& context, ConstTile<T> reflectors, Tile<T> z) {
  const Tile<Row> room = context.scratch<Row>(z.rows + band_width + flight_size<T>,
                                              ceil_div(std::min(columns_at_once, z.cols), Row::width));
  for (Index first = 0; first < z.cols; first += room.cols * Row::width) {
    const Tile<T> columns = z.block(0, first, z.rows, std::min(room.cols * Row::width, z.cols - first));
    const Tile<Row> panels = room.block(0, 0, room.rows, ceil_div(columns.cols, Row::width));
    pack_rows(columns, panels);
    apply_to_panels<op, T>(reflectors, panels);
    unpack_rows(panels, columns);
  }
}

}  // namespace

template <class T>
void apply_bulge_reflectors(const CpuContext& context, ConstTile<T> reflectors, Tile<T> z) {
  if (reflectors.empty()) return;
  with_widest_vectors(
      [&]<int bytes>() { apply_by_panels<Op::none, T, RowFor<T, bytes>>(context, reflectors, z); });
}

template <class T>
void undo_bulge_reflectors(const CpuContext& context, ConstTile<T> reflectors, Tile<T> z) {
  if (reflectors.empty()) return;
  with_widest_vectors(
      [&]<int bytes>() { apply_by_panels<Op::adjoint, T, RowFor<T, bytes>>(context, reflectors, z); });
}

#define INSTANTIATE(T)                                                               \
  template void apply_bulge_reflectors<T>(const CpuContext&, ConstTile<T>, Tile<T>); \
  template void undo_bulge_reflectors<T>(const CpuContext&, ConstTile<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
