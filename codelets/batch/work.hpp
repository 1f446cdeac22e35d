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
  Work work{weight<T> * (vectors ? 7.5 : 2.5) * n * n * n, 6e4 + (vectors ? 1800 : 900) * n * n,
            6 + n * n / 40, (vectors ? 5 : 1) * n * n + 32 * n};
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
          1e5 + (1500 + 2500 * vectors) * k * k + 100 * length * (k + wanted), 8 + k * k / 20,
          (length + 1) * (std::max(k, wanted) + wanted) + 6 * vectors * k * k + 96 * k};
}

template <class T>
Work qr_work(Index rows, Index cols, Index q_cols) {
  const auto k = static_cast<double>(std::min(rows, cols));
  const double entries = static_cast<double>(rows) * static_cast<double>(cols + q_cols);
  Work work{weight<T> * 3 * entries * k, 2e4 + 100 * entries, 1 + k / 2, 2 * entries};
  if (kernels::batch::qr_method<T>(rows, cols) != kernels::batch::QrMethod::in_lock_step) return work;
  // Only the panels are bound to a multiprocessor.
  constexpr double panel_width = 32;
  work.spread_flops = work.matrix_flops - weight<T> * 3 * static_cast<double>(rows) * k * panel_width;
  work.scratch += panel_width * static_cast<double>(rows + cols);
  return work;
}

template <class T>
Work lstsq_work(Index rows, Index cols, Index right_sides) {
  const Index k = std::min(rows, cols);
  const Index length = std::max(rows, cols);
  const double products = static_cast<double>(length + 2 * k) * static_cast<double>(right_sides);
  const double entries = products + static_cast<double>(2 * length + 3 * k) * static_cast<double>(k);
  // The rank takes singular values of its own, and for a wide matrix a second QR.
  const Work for_rank = svd_work<T>(k, k, 0) + (rows < cols ? qr_work<T>(length, k, 0) : Work{});
  return qr_work<T>(length, k, k) + svd_work<T>(k, k, k) + for_rank +
         Work{weight<T> * 6 * products * static_cast<double>(k), 100 * entries, 4, 8 * entries};
}

template <class T>
Work eig_work(Index order, bool vectors) {
  const auto n = static_cast<double>(order);
  return {weight<T> * (vectors ? 60 : 35) * n * n * n, 1.5e5 + 7500 * n * n, 2 + n * n / 10,
          (vectors ? 8 : 2) * n * n + 32 * n};
}

inline Cost chunk_cost(const Work& member, Index count) {
  // What a multiprocessor does in one step, and how many a large GPU has.
  constexpr double flops_per_step = 3e5;
  constexpr double multiprocessors = 128;
  const auto members = static_cast<double>(count);
  const double busy_steps =
      (member.matrix_flops - member.spread_flops + member.scalar_flops / 10) / flops_per_step;
  return {.flops = members * (member.matrix_flops + member.scalar_flops),
          .gpu_steps = member.serial_steps + busy_steps * std::max(1.0, members / multiprocessors)};
}

}  // namespace eigentile::codelets::batch
