// QR of the matrix, or of its adjoint if it is wide, leaves a square triangular system. That is solved both
// through its SVD, which gives the rank and the least norm, and by substitution; a task then chooses.
#include <eigentile/lstsq.hpp>

#include "algorithms/checks.hpp"
#include "algorithms/one_task.hpp"
#include "algorithms/svd.hpp"
#include "algorithms/tiled_qr.hpp"
#include "codelets/add.hpp"
#include "codelets/batch/lstsq.hpp"
#include "codelets/divide_by_values.hpp"
#include "codelets/gemm.hpp"
#include "codelets/prefer_substitution.hpp"
#include "codelets/squared_column_norms.hpp"
#include "codelets/substitute.hpp"
#include "codelets/subtract_long_product.hpp"

namespace eigentile::detail {

using namespace algorithms;

namespace {

template <class T>
Region<T> block_of(Op op, const Region<T>& a, Range rows, Range cols) {
  return op == Op::none ? a.block(rows, cols) : a.block(cols, rows);
}

/// c = op(a) b for square a
template <class T>
void multiply(Job& job, Op op, const Region<T>& a, const Region<T>& b, const Region<T>& c) {
  for (const Range cols : split(c.cols(), job.plan().slab)) {
    for (const Range rows : split(c.rows(), job.plan().slab)) {
      job.submit<codelets::Gemm<T>>(op, Op::none, T(1), block_of(op, a, rows, {0, a.rows()}),
                                    b.col_block(cols), T(0), c.block(rows, cols));
    }
  }
}

/// b = op(r)^-1 b for upper triangular r
template <class T>
void substitute(Job& job, Op op, const Region<T>& r, const Region<T>& b) {
  for (const Range rows : reversed(split(r.rows(), job.plan().slab), op == Op::none)) {
    const Range unsolved = op == Op::none ? Range{0, rows.begin} : Range{rows.end, r.rows()};
    for (const Range cols : split(b.cols(), job.plan().slab)) {
      job.submit<codelets::Substitute<T>>(op, r.block(rows, rows), b.block(rows, cols));
      if (unsolved.size() == 0) continue;
      job.submit<codelets::Gemm<T>>(op, Op::none, T(-1), block_of(op, r, unsolved, rows), b.block(rows, cols),
                                    T(1), b.block(unsolved, cols));
    }
  }
}

/// op(R) and its SVD, for solving op(R) y = c.
template <class T>
class TriangularSystem {
 public:
  TriangularSystem(Job& job, const TiledQr<T>& qr, Op op) : op_(op) {
    const Index k = qr.reflector_count();
    r_ = job.workspace<T>(k, k, job.slabs());
    const Region<T> work = job.workspace<T>(k, k, two_sided_tiling(job));
    u_ = job.workspace<T>(k, k, job.slabs());
    v_ = job.workspace<T>(k, k, job.slabs());
    qr.copy_r(job, r_);
    copy(job, Source<T>{r_}.adjoint(op == Op::adjoint), work);
    values_ = decompose(job, work, u_, v_);
  }

  const Region<double>& singular_values() const { return values_; }

  void solve_by_svd(Job& job, double rcond, const Region<T>& c, const Region<T>& y,
                    const Region<Index>& rank) const {
    const Region<T> rotated = job.workspace<T>(c.rows(), c.cols(), two_sided_tiling(job));
    multiply(job, Op::adjoint, u_, c, rotated);
    // The rank is wanted even if there is no column.
    for (const Range cols : split(std::max<Index>(c.cols(), 1), job.plan().uncut_columns)) {
      job.submit<codelets::DivideByValues<T>>(values_, rcond,
                                              rotated.col_block(c.cols() > 0 ? cols : Range{}), rank);
    }
    multiply(job, Op::none, v_, rotated, y);
  }

  /// By substitution where the rank is full. Overwrites c.
  void solve(Job& job, double rcond, const Region<T>& c, const Region<T>& y,
             const Region<Index>& rank) const {
    solve_by_svd(job, rcond, c, y, rank);
    substitute(job, op_, r_, c);
    for (const Range cols : split(y.empty() ? 0 : y.cols(), job.plan().uncut_columns))
      job.submit<codelets::PreferSubstitution<T>>(rank, c.col_block(cols), y.col_block(cols));
  }

 private:
  Op op_;
  Region<T> r_, u_, v_;
  Region<double> values_;
};

/// y = Q times the first rows of y.
template <class T>
void expand(Job& job, const TiledQr<T>& qr, const Region<T>& y) {
  fill(job, y.row_block({qr.reflector_count(), y.rows()}));
  qr.apply(job, Side::left, Op::none, y);
}

/// One step for a very wide matrix, of which `tall` is the adjoint. `misfit` comes as the right-hand sides,
/// and it and y are scaled as the factors are.
template <class T>
void refine(Job& job, const Source<T>& tall, const TiledQr<T>& qr, const TriangularSystem<T>& system,
            double rcond, const Region<T>& misfit, const Region<T>& y) {
  const Index k = misfit.rows();
  const Index width = job.plan().uncut_columns;
  for (const Range rows : split(k, width)) {
    const Region<T> equations = job.workspace<T>(y.rows(), rows.size(), job.slabs());
    copy(job, tall.block({0, y.rows()}, rows), equations, {.divide_by = qr.magnitude()});
    for (const Range cols : split(y.cols(), width)) {
      job.submit<codelets::SubtractLongProduct<T>>(kernels::longest_plain_sum(k), equations,
                                                   y.col_block(cols), misfit.block(rows, cols));
    }
  }
  const Region<T> step = job.workspace<T>(y.rows(), y.cols(), job.slabs());
  system.solve_by_svd(job, kernels::refinement_cutoff<T>(rcond), misfit, step.row_block({0, k}),
                      job.workspace<Index>(1, 1));
  expand(job, qr, step);
  for_each_slab(job, y, [&](Range rows, Range cols) {
    job.submit<codelets::Add<T>>(step.block(rows, cols), y.block(rows, cols));
  });
}

}  // namespace

template <Scalar T>
Lstsq<T, TiledMatrix> lstsq(const Input<T>& a, const Input<T>& b, const LstsqOptions& options,
                            const Execution& execution) {
  using R = Real<T>;
  const auto [m, n, device, origin] = describe(a);
  const InputInfo rhs = describe(b);
  check_least_squares({m, n}, {rhs.rows, rhs.cols}, options.rcond);
  if (device != rhs.device) throw InvalidArgument("lstsq needs a and b on the same device");
  const bool wide = m < n;
  const bool refined = kernels::is_very_wide(m, n) && rhs.cols > 0;
  const Index k = std::min(m, n);
  const Index length = std::max(m, n);
  const double rcond = rank_cutoff<T>(options.rcond, m, n);
  Shape shape = shape_of<T>(Solver::svd, length, k, 2 * k * k + length * rhs.cols, origin, rhs.origin);
  shape.transposed = wide;
  shape.extra_entries = 2 * k * rhs.cols + (refined ? n * (m + rhs.cols) : 0);
  Job job("lstsq", device, shape, execution);
  const TiledMatrix<T> x = job.result<T>(n, rhs.cols, job.slabs());
  const TiledMatrix<R> residuals = job.result<R>(m > n ? rhs.cols : 0, 1);
  const TiledMatrix<Index> rank = job.result<Index>(1, 1);
  // Only the one task refines an ill-conditioned fit, so a small one takes it on any device.
  const bool small = k > 0 && k <= most_columns_refined && std::max(length, rhs.cols) <= most_rows_refined &&
                     !execution.tiling;
  if ((job.plan().one_task || small) && rhs.cols > 0) {
    const TiledMatrix<R> values = job.result<R>(k, 1);
    const Source<T> sides = open(job, b);
    submit_whole<codelets::batch::Lstsq<T>>(job, open(job, a), sides.stored, whole_layout(sides), rcond, x,
                                            residuals, rank, values);
    return {x, residuals, rank, values};
  }

  const Region<T> c = job.workspace<T>(m, rhs.cols, job.slabs());
  const Region<T> y = job.workspace<T>(n, rhs.cols, job.slabs());
  const Magnitude rhs_magnitude = load(job, open(job, b), c);
  const Region<T> misfit = refined ? job.workspace<T>(m, rhs.cols, job.slabs()) : Region<T>{};
  if (refined) copy(job, Source<T>{c}, misfit);
  const Source<T> tall = open(job, a).adjoint(wide);
  const TiledQr<T> qr(job, tall);
  if (!wide) qr.apply(job, Side::left, Op::adjoint, c);
  const TriangularSystem<T> system(job, qr, wide ? Op::adjoint : Op::none);
  job.stage("solve");
  system.solve(job, rcond, c.row_block({0, k}), y.row_block({0, k}), rank);
  if (wide) expand(job, qr, y);
  if (refined) refine(job, tall, qr, system, rcond, misfit, y);

  job.stage("finish");
  for (const Range cols : split(residuals.rows(), job.plan().uncut_columns)) {
    job.submit<codelets::SquaredColumnNorms<T>>(c.block({n, m}, cols), rhs_magnitude,
                                                residuals.row_block(cols));
  }
  copy(job, Source<T>{y}, x, {.divide_by = qr.magnitude(), .multiply_by = rhs_magnitude});
  return {x, residuals, rank, deliver_values<R>(job, system.singular_values(), qr.magnitude())};
}

#define INSTANTIATE(T)                                                                           \
  template Lstsq<T, TiledMatrix> lstsq<T>(const Input<T>&, const Input<T>&, const LstsqOptions&, \
                                          const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
