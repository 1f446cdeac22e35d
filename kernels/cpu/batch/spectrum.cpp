#include "kernels/cpu/batch/spectrum.hpp"

#include "kernels/batch/sweeps.hpp"
#include "kernels/cpu/lapack_drivers.hpp"
#include "kernels/cpu/unblocked/packet.hpp"
#include "kernels/cpu/unblocked/padded.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/spectrum/leaves.hpp"
#include "kernels/spectrum/spectrum.hpp"

namespace eigentile::kernels::batch {
namespace {

/// Up to it, applying a rotation hides behind the latency of finding the next.
constexpr Index largest_rotated_order = 88;

/// A log for `Sweeps` that applies each rotation as it comes.
template <class P, class R>
struct Rotator {
  Tile<R> vectors;
  R* column = nullptr;
  Index step = 0;

  static bool takes_room() { return false; }
  void begin_sweep(int first, int length) {
    column = vectors.data + first * vectors.ld;
    step = length > 0 ? vectors.ld : -vectors.ld;
  }
  void add(Rotation<R> rotation) {
    R* const own = std::exchange(column, column + step);
    R* const next = column;
    for (Index i = 0, rows = vectors.rows; i < rows; i += P::size) {
      P x(own + i);
      P y(next + i);
      const typename P::Vector kept = x.parts;
      x.parts = rotation.c * kept + rotation.s * y.parts;
      y.parts = rotation.c * y.parts - rotation.s * kept;
      x.store(own + i);
      y.store(next + i);
    }
  }
};

template <class R>
Tile<R> identity(const CpuContext& context, Index order) {
  const auto matrix = Padded<R>::zeros(context, order, order);
  for (Index j = 0; j < order; ++j) matrix(j, j) = 1;
  return matrix;
}

/// These two return the values in the order of their vectors.
template <class R>
std::optional<Tile<R>> iterate(const CpuContext& context, Problem problem, ConstTile<double> diagonals,
                               Spectrum<R>& spectrum) {
  const auto n = static_cast<int>(diagonals.rows);
  const Tile<R> work = context.scratch<R>(n, 2);
  for (const Index j : {0, 1}) std::copy_n(&diagonals(0, j), n, &work(0, j));
  spectrum.right = identity<R>(context, n);
  if (problem == Problem::bidiagonal) spectrum.left = identity<R>(context, n);
  bool converged = false;
  with_widest_vectors([&]<int bytes>() {
    using Log = Rotator<Packet<R, bytes>, R>;
    const Tile<R> left = spectrum.left.empty() ? spectrum.right.block(0, 0, 0, n) : spectrum.left;
    Progress progress{n, 0, 0, 0};
    converged = Sweeps<R, Log>(problem, {&work(0, 0), n, 1}, {&work(0, 1), n, 1}, {spectrum.right}, {left})
                    .run(progress, 0);
  });
  if (!converged) return std::nullopt;
  for (Index j = 0; j < spectrum.left.cols; ++j) {
    if (!std::signbit(work[j])) continue;
    work[j] = -work[j];
    for (Index i = 0; i < n; ++i) spectrum.right(i, j) = -spectrum.right(i, j);
  }
  return work.block(0, 0, n, 1);
}

template <class R>
Tile<R> divide_and_conquer(const CpuContext& context, Problem problem, ConstTile<double> diagonals,
                           Spectrum<R>& spectrum) {
  const Index n = diagonals.rows;
  const Index size = problem == Problem::bidiagonal ? n + 1 : n;
  const auto square = [&](bool is_needed) { return is_needed ? context.scratch<R>(size, size) : Tile<R>{}; };
  const Tile<R> values = context.scratch<R>(size);
  const Tile<R> right = square(true);
  const Tile<R> left = square(size > n);
  solve_leaves<R>(context, {problem, 0, size, 1, size}, diagonals, values, right, square(true), left,
                  square(size > n));
  spectrum.right = right.block(0, 0, n, n);
  if (size > n) spectrum.left = left.block(0, 0, n, n);
  return values.block(0, 0, n, 1);
}

}  // namespace

template <class R>
std::optional<Spectrum<R>> find_spectrum(const CpuContext& context, Problem problem,
                                         ConstTile<double> diagonals, bool vectors) {
  const Index n = diagonals.rows;
  Spectrum<R> spectrum{context.scratch<double>(n)};
  if (!vectors) {
    if (!lapack::values_of(context, problem, diagonals, 0, spectrum.values)) return std::nullopt;
    return spectrum;
  }
  const std::optional<Tile<R>> unsorted = n <= largest_rotated_order
                                              ? iterate(context, problem, diagonals, spectrum)
                                              : divide_and_conquer(context, problem, diagonals, spectrum);
  if (!unsorted) return std::nullopt;
  spectrum.order = context.scratch<Index>(n);
  sort_values<R>(context, problem, *unsorted, spectrum.values, spectrum.order);
  return spectrum;
}

#define INSTANTIATE(R) \
  template std::optional<Spectrum<R>> find_spectrum<R>(const CpuContext&, Problem, ConstTile<double>, bool);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels::batch
