// QR of the matrix, or of its adjoint if it is wide, leaves a square triangular system. It is solved in each
// of the ways of kernels/least_squares/numerical_rank.hpp, and a task that knows the singular values chooses
// among them.
//
// Each column of b and of a tall matrix is scaled by a power of two of its own. The least norm and the
// singular values depend on the columns' units, so for those R's columns are brought back to one scale. That
// does not commute with the QR of an adjoint, so a wide matrix has one scale from the start.
#include "algorithms/lstsq.hpp"

#include "algorithms/checks.hpp"
#include "algorithms/column_scaling.hpp"
#include "algorithms/normalized_matrix.hpp"
#include "algorithms/one_task.hpp"
#include "algorithms/tiled_blas.hpp"
#include "codelets/batch/lstsq.hpp"
#include "codelets/elementwise/add.hpp"
#include "codelets/least_squares/decide_rank.hpp"
#include "codelets/least_squares/divide_by_values.hpp"
#include "codelets/least_squares/prefer_substitution.hpp"
#include "codelets/least_squares/squared_column_norms.hpp"
#include "codelets/least_squares/subtract_long_product.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
class TiledFit {
 public:
  /// Loads both matrices, and factors the first.
  TiledFit(Job& job, const Source<T>& a, const Source<T>& b)
      : job_(job), a_(a), wide_(a.rows() < a.cols()), k_(std::min(a.rows(), a.cols())) {
    job.stage("load");
    of_b_ = measure_columns(job, b, job.slabs());
    c_ = job.workspace<T>(b.rows(), b.cols(), job.slabs());
    rescale(job, b, {.divide_by = {of_b_, Per::column}}, c_);
    of_a_ = measure_columns(job, a,
                            wide_ ? Tiling{whole, whole_columns_per_task(job, k_, a.cols())} : job.slabs());
    largest_ = measure_columns(job, Source<double>{of_a_}, {job.plan().domain, 1});
    qr_.emplace(job, Extents{std::max(a.rows(), a.cols()), k_},
                [&](Range cols, const Region<T>& target) { load(cols, target); });
    if (!wide_) qr_->apply(job, Side::left, Op::adjoint, c_);
    r_ = job.workspace<T>(k_, k_, job.slabs());
    qr_->copy_r(job, r_);
  }

  void solve(double rcond, const Region<T>& x, const Region<Index>& rank) {
    decompose_unscaled();
    std::optional<NormalizedMatrix<T>> normalized;
    if (k_ > 0 && kernels::may_need_pivoting(rcond))
      normalized.emplace(job_, wide_ ? a_ : Source<T>{r_}, of_a_);
    const bool by_normalized = normalized && kernels::needs_normalized_values(rcond);
    const Region<double> normalized_values =
        by_normalized ? normalized->singular_values(job_) : Region<double>{};
    job_.stage("solve");
    decision_ = job_.result<kernels::RankDecision>(1, 1);
    job_.submit<codelets::DecideRank>(kernels::rank_rule<T>(a_.cols(), rcond), values_, normalized_values,
                                      rcond == 0 ? diagonal_of_r() : Region<double>{}, largest_, decision_,
                                      rank);
    wide_ ? solve_wide(x) : solve_tall(x);
    if (normalized) normalized->fit(job_, decision_, c_.row_block({0, k_}), of_b_, x, rank);
  }

  /// From the solution that the caller gets. Nothing may be solved after it.
  void find_residuals(const Region<T>& x, const Region<Real<T>>& residuals) {
    const Region<T> y = job_.workspace<T>(x.rows(), x.cols(), job_.slabs());
    rescale(job_, Source<T>{x}, {{of_a_, Per::row}, {of_b_, Per::column}}, y);
    if (wide_) {
      const Region<T> equations = job_.workspace<T>(x.rows(), k_, job_.slabs());
      rescale(job_, a_.adjoint(), {.divide_by = {of_a_, Per::row}}, equations);
      multiply(job_, Op::adjoint, equations, y, c_, -1, 1);
    } else {
      multiply(job_, Op::none, r_, y, c_.row_block({0, k_}), -1, 1);
    }
    for (const Range cols : split(x.cols(), job_.plan().uncut_columns)) {
      job_.submit<codelets::SquaredColumnNorms<T>>(c_.col_block(cols), of_b_.row_block(cols),
                                                   residuals.row_block(cols));
    }
  }

  TiledMatrix<Real<T>> singular_values() { return deliver_values<Real<T>>(job_, values_, largest_); }

 private:
  /// Columns of the matrix that is factored.
  void load(Range cols, const Region<T>& target) {
    const Magnitudes magnitudes =
        wide_ ? Magnitudes{largest_} : Magnitudes{of_a_.row_block(cols), Per::column};
    rescale(job_, a_.adjoint(wide_).block({0, target.rows()}, cols), {.divide_by = magnitudes}, target);
  }

  /// The SVD of R, or of its adjoint, in the caller's units over the largest magnitude.
  void decompose_unscaled() {
    const Region<T> work = job_.workspace<T>(k_, k_, two_sided_tiling(job_));
    u_ = job_.workspace<T>(k_, k_, job_.slabs());
    v_ = job_.workspace<T>(k_, k_, job_.slabs());
    rescale(job_, Source<T>{r_}.adjoint(wide_),
            wide_ ? Rescaling{} : Rescaling{{of_a_, Per::column}, {largest_}}, work);
    values_ = decompose(job_, work, u_, v_);
  }

  Region<double> diagonal_of_r() {
    const Region<double> diagonal = job_.workspace<double>(k_, 1);
    for (const Range part : split(k_, job_.plan().slab))
      job_.submit<codelets::CopyDiagonal<T>>(r_.block(part, part), diagonal.row_block(part));
    return diagonal;
  }

  void solve_tall(const Region<T>& x) {
    const Region<T> y = job_.workspace<T>(k_, x.cols(), job_.slabs());
    solve_by_svd(0, c_.row_block({0, k_}), y);
    rescale(job_, Source<T>{y}, {{of_b_, Per::column}, {largest_}}, x);
    prefer_substitution(x);
  }

  void solve_wide(const Region<T>& x) {
    const Region<T> y = job_.workspace<T>(x.rows(), x.cols(), job_.slabs());
    solve_by_svd(0, c_, y.row_block({0, k_}));
    prefer_substitution(y.row_block({0, k_}));
    expand(y);
    if (kernels::is_very_wide(k_, x.rows()) && x.cols() > 0) refine(y);
    rescale(job_, Source<T>{y}, {{of_b_, Per::column}, {largest_}}, x);
  }

  void solve_by_svd(double cutoff, const Region<T>& c, const Region<T>& y) {
    const Region<T> rotated = job_.workspace<T>(c.rows(), c.cols(), two_sided_tiling(job_));
    multiply(job_, Op::adjoint, u_, c, rotated);
    for (const Range cols : split(c.empty() ? 0 : c.cols(), job_.plan().uncut_columns))
      job_.submit<codelets::DivideByValues<T>>(values_, decision_, cutoff, rotated.col_block(cols));
    multiply(job_, Op::none, v_, rotated, y);
  }

  /// The solution of a tall matrix is in the caller's units, and that of a wide one is still scaled.
  void prefer_substitution(const Region<T>& solution) {
    const Region<T> substituted = copy_of_sides();
    substitute(job_, wide_ ? Op::adjoint : Op::none, r_, substituted);
    for (const Range cols : split(solution.empty() ? 0 : solution.cols(), job_.plan().uncut_columns)) {
      job_.submit<codelets::PreferSubstitution<T>>(
          decision_, substituted.col_block(cols), wide_ ? Region<double>{} : of_b_.row_block(cols),
          wide_ ? Region<double>{} : of_a_, solution.col_block(cols));
    }
  }

  /// The right-hand sides of the triangular system.
  Region<T> copy_of_sides() {
    const Region<T> sides = job_.workspace<T>(k_, c_.cols(), job_.slabs());
    copy(job_, Source<T>{c_.row_block({0, k_})}, sides);
    return sides;
  }

  /// y = Q times the first rows of y.
  void expand(const Region<T>& y) {
    fill(job_, y.row_block({k_, y.rows()}));
    qr_->apply(job_, Side::left, Op::none, y);
  }

  /// One step for a very wide matrix.
  void refine(const Region<T>& y) {
    const Index width = job_.plan().uncut_columns;
    const Region<T> misfit = copy_of_sides();
    for (const Range rows : split(k_, width)) {
      const Region<T> equations = job_.workspace<T>(y.rows(), rows.size(), job_.slabs());
      load(rows, equations);
      for (const Range cols : split(y.cols(), width)) {
        job_.submit<codelets::SubtractLongProduct<T>>(kernels::longest_plain_sum(k_), equations,
                                                      y.col_block(cols), misfit.block(rows, cols));
      }
    }
    const Region<T> step = job_.workspace<T>(y.rows(), y.cols(), job_.slabs());
    solve_by_svd(kernels::refinement_cutoff<T>, misfit, step.row_block({0, k_}));
    expand(step);
    for_each_slab(job_, y, [&](Range rows, Range cols) {
      job_.submit<codelets::Add<T>>(step.block(rows, cols), y.block(rows, cols));
    });
  }

  Job& job_;
  Source<T> a_;
  bool wide_;
  Index k_;
  /// The magnitudes of the columns of a and of b, and the largest in a.
  Region<double> of_a_, of_b_, largest_;
  /// b over its magnitudes, and for a tall matrix Q^H times that.
  Region<T> c_;
  std::optional<TiledQr<T>> qr_;
  Region<T> r_, u_, v_;
  Region<double> values_;
  TiledMatrix<kernels::RankDecision> decision_;
};

/// The entries of workspace beyond those of an SVD.
template <class T>
Index extra_entries(Index m, Index n, Index sides, double rcond, Residuals which) {
  const Index k = std::min(m, n);
  constexpr auto per_double = static_cast<Index>((sizeof(double) + sizeof(T) - 1) / sizeof(T));
  const bool reads_a_again =
      sides > 0 && (kernels::is_very_wide(m, n) || (m < n && which == Residuals::always));
  const Index pivoting = 2 * k * n + 4 * per_double * n + kernels::pivoted_solve_work(k, n) * sides;
  return 4 * k * sides + per_double * (n + sides) + (reads_a_again ? n * (m + sides) : 0) +
         (kernels::may_need_pivoting(rcond) ? pivoting : 0);
}

}  // namespace

template <Scalar T>
Lstsq<T, TiledMatrix> fit(const detail::Input<T>& a, const detail::Input<T>& b, const LstsqOptions& options,
                          Residuals which, const Execution& execution) {
  using R = Real<T>;
  const auto [m, n, device, origin] = describe(a);
  const InputInfo rhs = describe(b);
  check_least_squares({m, n}, {rhs.rows, rhs.cols}, options.rcond);
  if (device != rhs.device) throw InvalidArgument("lstsq needs a and b on the same device");
  const Index k = std::min(m, n);
  const Index length = std::max(m, n);
  const double rcond = options.rcond.value_or(kernels::no_rcond);
  Shape shape = shape_of<T>(Solver::svd, length, k, 2 * k * k + length * rhs.cols, origin, rhs.origin);
  shape.transposed = m < n;
  shape.decides_rank = kernels::needs_normalized_values(rcond);
  shape.extra_entries = extra_entries<T>(m, n, rhs.cols, rcond, which);
  Job job("lstsq", device, shape, execution);
  const TiledMatrix<T> x = job.result<T>(n, rhs.cols, job.slabs());
  const TiledMatrix<R> residuals = job.result<R>(residual_count(which, m, n, rhs.cols), 1);
  const TiledMatrix<Index> rank = job.result<Index>(1, 1);
  const Source<T> sides = open(job, b);
  // Only the one task refines an ill-conditioned fit, so a small one takes it on any device.
  const bool small = k > 0 && k <= most_columns_refined && std::max(length, rhs.cols) <= most_rows_refined &&
                     !execution.tiling;
  if ((job.plan().one_task || small) && rhs.cols > 0) {
    const TiledMatrix<R> values = job.result<R>(k, 1);
    submit_whole<codelets::batch::Lstsq<T>>(job, open(job, a), sides.stored, whole_layout(sides), rcond, x,
                                            residuals, rank, values);
    return {x, residuals, rank, values};
  }

  TiledFit<T> tiled(job, open(job, a), sides);
  tiled.solve(rcond, x, rank);
  job.stage("finish");
  if (!residuals.empty()) tiled.find_residuals(x, residuals);
  return {x, residuals, rank, tiled.singular_values()};
}

}  // namespace eigentile::algorithms

namespace eigentile {

template <Scalar T>
Lstsq<T, TiledMatrix> detail::lstsq(const Input<T>& a, const Input<T>& b, const LstsqOptions& options,
                                    const Execution& execution) {
  return algorithms::fit(a, b, options, algorithms::Residuals::if_tall, execution);
}

#define INSTANTIATE(T)                                                                                   \
  template Lstsq<T, TiledMatrix> algorithms::fit<T>(const detail::Input<T>&, const detail::Input<T>&,    \
                                                    const LstsqOptions&, Residuals, const Execution&);   \
  template Lstsq<T, TiledMatrix> detail::lstsq<T>(const Input<T>&, const Input<T>&, const LstsqOptions&, \
                                                  const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile
