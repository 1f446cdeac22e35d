// What one member of a batch costs. Flops are weighted by how far below GEMM's rate they run.
#pragma once

#include <algorithm>
#include <eigentile/cost.hpp>

#include "kernels/batch/qr_method.hpp"
#include "kernels/batch/solvers.hpp"

namespace eigentile::codelets::batch {

struct Work {
  double matrix_flops = 0;
  /// Calls, passes and iterations on scalars. A GPU overlaps those of many members.
  double scalar_flops = 0;
  /// The steps of a GPU that cannot be overlapped within one member, in the unit of `Cost::gpu_steps`.
  double serial_steps = 0;
  /// An upper bound on a GPU's scratch memory, in entries.
  double scratch = 0;
  /// The part of `matrix_flops` that a GPU spreads over all its multiprocessors, and not the member's own.
  double spread_flops = 0;
  /// The steps that it takes with the whole GPU to itself, if its kernel has such a form.
  double steps_alone = kernels::infinity;

  Work operator+(const Work& other) const {
    return {matrix_flops + other.matrix_flops, scalar_flops + other.scalar_flops,
            serial_steps + other.serial_steps, scratch + other.scratch, spread_flops + other.spread_flops};
  }
};

template <class T>
inline constexpr double weight = is_complex<T> ? 3 : 1;

template <class T>
Work eigh_work(Index order, bool vectors) {
  const auto n = static_cast<double>(order);
  Work work{weight<T> * (vectors ? 7.5 : 2.5) * n * n * n, 1e4 + (vectors ? 1800 : 900) * n * n,
            6 + n + n * n / 30, (vectors ? 5 : 1) * n * n + 32 * n};
  if (order <= kernels::batch::largest_iterated_order) return work;
  // Only the reduction, of one triangle, is bound to a multiprocessor. Divide and conquer is always real.
  work.spread_flops = work.matrix_flops - weight<T> * 2 * n * n * n;
  work.serial_steps = (vectors ? 60 : 10) + n / 4;
  const auto squares = static_cast<double>(kernels::batch::transform_back_squares<T>(order));
  work.scratch = 0.5 * n * n + 72 * n + (vectors ? std::max((is_complex<T> ? 1.5 : 3) * n * n, squares) : 0);
  return work;
}

/// `longer_vectors` counts the singular vectors of the longer side.
template <class T>
Work svd_work(Index rows, Index cols, Index longer_vectors) {
  const auto k = static_cast<double>(std::min(rows, cols));
  const auto length = static_cast<double>(std::max(rows, cols));
  const auto wanted = static_cast<double>(longer_vectors);
  const double vectors = longer_vectors > 0 ? 1 : 0;
  return {weight<T> * k * (length * (6 * k + 6 * wanted) + 5 * vectors * k * k),
          2e4 + (1500 + 2500 * vectors) * k * k + 100 * length * (k + wanted), 8 + 2.5 * k + k * k / 20,
          (length + 1) * (std::max(k, wanted) + wanted) + 6 * vectors * k * k + 96 * k};
}

/// A thin SVD in scratch memory.
template <class T>
Work all_triplets_work(Index rows, Index cols, bool vectors) {
  const Index k = std::min(rows, cols);
  return svd_work<T>(rows, cols, vectors ? k : 0) +
         Work{.scratch = static_cast<double>(k * (1 + (vectors ? rows + cols : 0)))};
}

/// Of an m x k by a k x n matrix, with a scaled copy of the first.
template <class T>
Work product_work(Index m, Index n, Index k) {
  const double flops = weight<T> * 2 * static_cast<double>(m * n) * static_cast<double>(k);
  return {
      .matrix_flops = flops, .serial_steps = 3, .scratch = static_cast<double>(m * k), .spread_flops = flops};
}

template <class T>
Work function_work(Index order) {
  return eigh_work<T>(order, true) + product_work<T>(order, order, order) +
         Work{.scratch = static_cast<double>(order * (order + 2))};
}

template <class T>
Work polar_work(Index rows, Index cols) {
  return all_triplets_work<T>(rows, cols, true) + product_work<T>(rows + cols, cols, std::min(rows, cols));
}

/// Of a Cholesky factorisation, which counts as a third of the order in `sides`, or a substitution.
template <class T>
Work triangular_work(Index order, Index sides) {
  const auto n = static_cast<double>(order);
  const double entries = n * static_cast<double>(sides);
  return {weight<T> * 2 * entries * n, 2e3 + 30 * (n * n + entries), 1 + n / 2, n * n};
}

template <class T>
Work pencil_work(Index order, bool vectors) {
  return eigh_work<T>(order, vectors) + triangular_work<T>(order, order / 3) +
         triangular_work<T>(order, order) + triangular_work<T>(order, (vectors ? 2 : 1) * order);
}

template <class T>
Work qr_work(Index rows, Index cols, Index q_cols) {
  const auto k = static_cast<double>(std::min(rows, cols));
  const double entries = static_cast<double>(rows) * static_cast<double>(cols + q_cols);
  Work work{weight<T> * 3 * entries * k, 5e3 + 100 * entries, 1 + k / 2, 2 * entries};
  if (kernels::batch::qr_method<T>(rows, cols) != kernels::batch::QrMethod::in_lock_step) return work;
  // Only the panels are bound to a multiprocessor.
  constexpr double panel_width = 32;
  work.spread_flops = work.matrix_flops - weight<T> * 3 * static_cast<double>(rows) * k * panel_width;
  work.scratch += panel_width * static_cast<double>(rows + cols);
  return work;
}

template <class T>
Work lstsq_work(Index rows, Index cols, Index right_sides, bool values) {
  const Index k = std::min(rows, cols);
  const Index length = std::max(rows, cols);
  const double products = static_cast<double>(length + 2 * k) * static_cast<double>(right_sides);
  const double entries = products + static_cast<double>(2 * length + 3 * k) * static_cast<double>(k);
  const auto order = static_cast<double>(k);
  const Work substitutions{weight<T> * (6 * products + order * order) * order, 100 * entries,
                           12 + order * order / 200, 8 * entries};
  // Few members are in doubt of their rank, but there must be room for their SVDs, and a wide one's second
  // QR.
  const Work in_doubt =
      svd_work<T>(k, k, k) + svd_work<T>(k, k, 0) + (rows < cols ? qr_work<T>(length, k, 0) : Work{});
  // In single precision a chunk of square members is likely to have one, and all wait for it.
  const bool expects_doubt = std::same_as<Real<T>, float> && length < 2 * k;
  return qr_work<T>(length, k, k) + substitutions + (values ? svd_work<T>(k, k, 0) : Work{}) +
         Work{.serial_steps = expects_doubt ? in_doubt.serial_steps : 0, .scratch = in_doubt.scratch};
}

template <class T>
Work eig_work(Index order, bool vectors) {
  const auto n = static_cast<double>(order);
  const double flops = weight<T> * (vectors ? 60 : 35) * n * n * n;
  return {.matrix_flops = flops,
          .scalar_flops = 4e4 + 5000 * n * n,
          .serial_steps = 2 + n * n / 10,
          .scratch = (vectors ? 8 : 2) * n * n + 32 * n,
          .steps_alone = 500 + 25 * n + flops / 2e7};
}

/// With a block of threads for each member.
inline double steps_side_by_side(const Work& member, Index count) {
  // What a multiprocessor does in one step, and how many a large GPU has.
  constexpr double flops_per_step = 3e5;
  constexpr double multiprocessors = 128;
  const double busy_steps =
      (member.matrix_flops - member.spread_flops + member.scalar_flops / 10) / flops_per_step;
  return member.serial_steps + busy_steps * std::max(1.0, static_cast<double>(count) / multiprocessors);
}

inline bool is_faster_in_turn(const Work& member, Index count) {
  return static_cast<double>(count) * member.steps_alone < steps_side_by_side(member, count);
}

inline Cost chunk_cost(const Work& member, Index count) {
  const auto members = static_cast<double>(count);
  return {.flops = members * (member.matrix_flops + member.scalar_flops),
          .gpu_steps = std::min(steps_side_by_side(member, count), members * member.steps_alone)};
}

}  // namespace eigentile::codelets::batch
