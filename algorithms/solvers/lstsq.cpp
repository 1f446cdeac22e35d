// QR of the matrix, or of its adjoint if it is wide, leaves a square triangular system. A call that waits
// looks at its rank first, and at full rank only substitutes. Otherwise it is solved in each of the ways of
// kernels/least_squares/numerical_rank.hpp, and a task that knows the singular values chooses among them.
//
// Each column of b and of a tall matrix is scaled by a power of two of its own. The least norm and the
// singular values depend on the columns' units, so for those R's columns are brought back to one scale. That
// does not commute with the QR of an adjoint, so a wide matrix has one scale from the start.
#include "algorithms/solvers/lstsq.hpp"

#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/column_scaling.hpp"
#include "algorithms/stages/condition_bound.hpp"
#include "algorithms/stages/normalized_matrix.hpp"
#include "algorithms/stages/tiled_blas.hpp"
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
  TiledFit(GraphBuilder& graph, const Source<T>& a, const Source<T>& b, double rcond)
      : graph_(graph), a_(a), rcond_(rcond), wide_(a.rows() < a.cols()), k_(std::min(a.rows(), a.cols())) {
    graph.stage("load");
    of_b_ = measure_columns(graph, b, graph.slabs());
    c_ = graph.workspace<T>(b.rows(), b.cols(), graph.slabs());
    rescale(graph, b, {.divide_by = {of_b_, Per::column}}, c_);
    of_a_ = measure_columns(
        graph, a, wide_ ? Tiling{whole, whole_columns_per_task(graph, k_, a.cols())} : graph.slabs());
    largest_ = measure_columns(graph, Source<double>{of_a_}, {graph.plan().domain, 1});
    qr_.emplace(graph, Extents{std::max(a.rows(), a.cols()), k_},
                [&](Range cols, const Region<T>& target) { load(cols, target); });
    if (!wide_) qr_->apply(graph, Side::left, Op::adjoint, c_);
    r_ = graph.workspace<T>(k_, k_, graph.slabs());
    qr_->copy_r(graph, r_);
    if (k_ > 0 && kernels::may_need_pivoting(rcond))
      normalized_.emplace(graph, wide_ ? a_ : Source<T>{r_}, of_a_);
    decision_ = graph.workspace<kernels::RankDecision>(1, 1);
  }

  /// With no singular vectors. False if they are needed, or the call cannot wait to find out.
  bool solve_at_full_rank(const Region<T>& x, const Region<Index>& rank) {
    // Only the default cut-off ensures that R suits substitution in any right-hand side, as refinement needs.
    const bool is_safe = kernels::needs_normalized_values(rcond_);
    if (!graph_.may_read_back() || k_ == 0 || x.empty() || (!is_safe && kernels::is_very_wide(k_, x.rows())))
      return false;
    // Most likely this will be wanted, and it can run beside the search for the rank.
    graph_.stage("solve");
    const Region<T> solution = copy_of_sides();
    substitute(graph_, wide_ ? Op::adjoint : Op::none, r_, solution);
    if (wide_) {
      const Region<T> y = graph_.workspace<T>(x.rows(), x.cols(), graph_.slabs());
      copy(graph_, Source<T>{solution}, y.row_block({0, k_}));
      finish_wide(y, x);
    } else {
      rescale(graph_, Source<T>{solution}, {{of_b_, Per::column}, {of_a_, Per::row}}, x);
    }
    return suits_substitution(rank) && (is_safe || std::isfinite(largest_column_norm(graph_, solution)));
  }

  void solve_at_any_rank(const Region<T>& x, const Region<Index>& rank) {
    u_ = graph_.workspace<T>(k_, k_, graph_.slabs());
    v_ = graph_.workspace<T>(k_, k_, graph_.slabs());
    values_ = decompose_unscaled(u_, v_);
    decide(rcond_, rcond_ == 0 ? diagonal_of_r() : values_, rank);
    wide_ ? solve_wide(x) : solve_tall(x);
    if (normalized_) normalized_->fit(graph_, decision_, c_.row_block({0, k_}), of_b_, x, rank);
  }

  /// From the solution that the caller gets. Nothing may be solved after it.
  void find_residuals(const Region<T>& x, const Region<Real<T>>& residuals) {
    const Region<T> y = graph_.workspace<T>(x.rows(), x.cols(), graph_.slabs());
    rescale(graph_, Source<T>{x}, {{of_a_, Per::row}, {of_b_, Per::column}}, y);
    if (wide_) {
      const Region<T> equations = graph_.workspace<T>(x.rows(), k_, graph_.slabs());
      rescale(graph_, a_.adjoint(), {.divide_by = {of_a_, Per::row}}, equations);
      multiply(graph_, Op::adjoint, equations, y, c_, -1, 1);
    } else {
      multiply(graph_, Op::none, r_, y, c_.row_block({0, k_}), -1, 1);
    }
    for (const Range cols : split(x.cols(), graph_.plan().uncut_columns)) {
      graph_.submit<codelets::SquaredColumnNorms<T>>(c_.col_block(cols), of_b_.row_block(cols),
                                                     residuals.row_block(cols));
    }
  }

  void deliver_singular_values(const Region<Real<T>>& result) {
    deliver_values(graph_, values_alone(), largest_, result);
  }

 private:
  /// Columns of the matrix that is factored.
  void load(Range cols, const Region<T>& target) {
    const Magnitudes magnitudes =
        wide_ ? Magnitudes{largest_} : Magnitudes{of_a_.row_block(cols), Per::column};
    rescale(graph_, a_.adjoint(wide_).block({0, target.rows()}, cols), {.divide_by = magnitudes}, target);
  }

  /// The SVD of R, or of its adjoint, in the caller's units over the largest magnitude.
  Region<double> decompose_unscaled(const Region<T>& u, const Region<T>& v) {
    const Region<T> work = graph_.workspace<T>(k_, k_, two_sided_tiling(graph_));
    rescale(graph_, Source<T>{r_}.adjoint(wide_),
            wide_ ? Rescaling{} : Rescaling{{of_a_, Per::column}, {largest_}}, work);
    return decompose(graph_, work, u, v);
  }

  /// Those that come with vectors would have other bits, which must not depend on whether the call waits.
  const Region<double>& values_alone() {
    if (values_alone_.empty()) values_alone_ = decompose_unscaled({}, {});
    return values_alone_;
  }

  const Region<double>& normalized_values() {
    if (normalized_ && normalized_values_.empty()) normalized_values_ = normalized_->singular_values(graph_);
    return normalized_values_;
  }

  /// `values` are the singular values in the caller's units, or with an `rcond` of zero R's diagonal.
  void decide(double rcond, const Region<double>& values, const Region<Index>& rank) {
    const Region<double> normalized =
        kernels::needs_normalized_values(rcond) ? normalized_values() : Region<double>{};
    graph_.stage("solve");
    graph_.submit<codelets::DecideRank>(
        kernels::rank_rule<T>(a_.cols(), rcond), values, normalized, rcond == 0 ? values : Region<double>{},
        largest_, normalized.empty() ? Region<double>{} : Region<double>(normalized_->norms()), of_a_,
        decision_, rank);
  }

  /// Decides from the least that shows whether substitution is the method, and waits for that.
  bool suits_substitution(const Region<Index>& rank) {
    const bool is_default = kernels::needs_normalized_values(rcond_);
    // This one stands if the rank is full.
    decide(0, diagonal_of_r(), rank);
    graph_.stage("find the rank");
    if (is_default && is_surely_of_full_rank()) return true;
    if (rcond_ != 0) decide(rcond_, is_default && !wide_ ? normalized_values() : values_alone(), rank);
    const auto decided = graph_.read_back(decision_);
    return !decided.empty() && decided[0].method == kernels::FitMethod::substitution;
  }

  /// By the default rule, and with substitution as its method.
  bool is_surely_of_full_rank() {
    const double limit = 1 / kernels::rank_rule<T>(a_.cols(), rcond_).default_cutoff();
    if (!wide_) return is_surely_conditioned_below(graph_, normalized_->entries(), std::sqrt(k_), limit);
    // Normalising the columns changes the condition number by at most the spread of their lengths.
    std::vector<double> lengths = graph_.read_back(normalized_->norms());
    const std::vector<double> magnitudes = graph_.read_back(of_a_);
    if (lengths.empty() || magnitudes.empty()) return false;
    const double largest = std::ranges::max(magnitudes);
    double squares = 0;
    for (std::size_t j = 0; j < lengths.size(); ++j) {
      lengths[j] = kernels::scaled<double>(lengths[j], kernels::exponent_ratio(magnitudes[j], largest));
      squares += lengths[j] * lengths[j];
    }
    const auto [shortest, longest] = std::ranges::minmax(lengths);
    return longest < kernels::RankRule::tolerated_loss * shortest &&
           is_surely_conditioned_below(graph_, r_, std::sqrt(squares), limit * shortest / longest);
  }

  Region<double> diagonal_of_r() {
    const Region<double> diagonal = graph_.workspace<double>(k_, 1);
    for (const Range part : split(k_, graph_.plan().slab))
      graph_.submit<codelets::CopyDiagonal<T>>(r_.block(part, part), diagonal.row_block(part));
    return diagonal;
  }

  void solve_tall(const Region<T>& x) {
    const Region<T> y = graph_.workspace<T>(k_, x.cols(), graph_.slabs());
    solve_by_svd(0, c_.row_block({0, k_}), y);
    rescale(graph_, Source<T>{y}, {{of_b_, Per::column}, {largest_}}, x);
    prefer_substitution(copy_of_sides(), x);
  }

  void solve_wide(const Region<T>& x) {
    const Region<T> y = graph_.workspace<T>(x.rows(), x.cols(), graph_.slabs());
    solve_by_svd(0, c_, y.row_block({0, k_}));
    prefer_substitution(copy_of_sides(), y.row_block({0, k_}));
    finish_wide(y, x);
  }

  /// From the solution of the triangular system, in the first rows of y.
  void finish_wide(const Region<T>& y, const Region<T>& x) {
    expand(y);
    if (kernels::is_very_wide(k_, x.rows()) && x.cols() > 0) refine(y);
    rescale(graph_, Source<T>{y}, {{of_b_, Per::column}, {largest_}}, x);
  }

  void solve_by_svd(double cutoff, const Region<T>& c, const Region<T>& y) {
    const Region<T> rotated = graph_.workspace<T>(c.rows(), c.cols(), two_sided_tiling(graph_));
    multiply(graph_, Op::adjoint, u_, c, rotated);
    for (const Range cols : split(c.empty() ? 0 : c.cols(), graph_.plan().uncut_columns))
      graph_.submit<codelets::DivideByValues<T>>(values_, decision_, cutoff, rotated.col_block(cols));
    multiply(graph_, Op::none, v_, rotated, y);
  }

  /// The solution of a tall matrix is in the caller's units, and that of a wide one is still scaled.
  /// Overwrites the right-hand sides.
  void prefer_substitution(const Region<T>& substituted, const Region<T>& solution) {
    substitute(graph_, wide_ ? Op::adjoint : Op::none, r_, substituted);
    for (const Range cols : split(solution.empty() ? 0 : solution.cols(), graph_.plan().uncut_columns)) {
      graph_.submit<codelets::PreferSubstitution<T>>(
          decision_, substituted.col_block(cols), wide_ ? Region<double>{} : of_b_.row_block(cols),
          wide_ ? Region<double>{} : of_a_, solution.col_block(cols));
    }
  }

  /// The right-hand sides of the triangular system.
  Region<T> copy_of_sides() {
    const Region<T> sides = graph_.workspace<T>(k_, c_.cols(), graph_.slabs());
    copy(graph_, Source<T>{c_.row_block({0, k_})}, sides);
    return sides;
  }

  /// y = Q times the first rows of y.
  void expand(const Region<T>& y) {
    fill(graph_, y.row_block({k_, y.rows()}));
    qr_->apply(graph_, Side::left, Op::none, y);
  }

  /// One step for a very wide matrix.
  void refine(const Region<T>& y) {
    const Index width = graph_.plan().uncut_columns;
    const Region<T> misfit = copy_of_sides();
    for (const Range rows : split(k_, width)) {
      const Region<T> equations = graph_.workspace<T>(y.rows(), rows.size(), graph_.slabs());
      load(rows, equations);
      for (const Range cols : split(y.cols(), width)) {
        graph_.submit<codelets::SubtractLongProduct<T>>(kernels::longest_plain_sum(k_), equations,
                                                        y.col_block(cols), misfit.block(rows, cols));
      }
    }
    const Region<T> step = graph_.workspace<T>(y.rows(), y.cols(), graph_.slabs());
    if (u_.empty()) {
      substitute(graph_, Op::adjoint, r_, misfit);
      copy(graph_, Source<T>{misfit}, step.row_block({0, k_}));
    } else {
      solve_by_svd(kernels::refinement_cutoff<T>, misfit, step.row_block({0, k_}));
      if (kernels::needs_normalized_values(rcond_)) prefer_substitution(misfit, step.row_block({0, k_}));
    }
    expand(step);
    for_each_slab(graph_, y, [&](Range rows, Range cols) {
      graph_.submit<codelets::Add<T>>(step.block(rows, cols), y.block(rows, cols));
    });
  }

  GraphBuilder& graph_;
  Source<T> a_;
  double rcond_;
  bool wide_;
  Index k_;
  /// The magnitudes of the columns of a and of b, and the largest in a.
  TiledMatrix<double> of_a_, of_b_, largest_;
  /// b over its magnitudes, and for a tall matrix Q^H times that.
  Region<T> c_;
  std::optional<TiledQr<T>> qr_;
  Region<T> r_, u_, v_;
  std::optional<NormalizedMatrix<T>> normalized_;
  /// Like u and v, these are empty until they are needed.
  Region<double> values_, values_alone_, normalized_values_;
  TiledMatrix<kernels::RankDecision> decision_;
};

/// The entries of workspace beyond those of an SVD.
template <class T>
Index extra_entries(Index m, Index n, Index sides, double rcond, bool all_residuals) {
  const Index k = std::min(m, n);
  constexpr auto per_double = static_cast<Index>((sizeof(double) + sizeof(T) - 1) / sizeof(T));
  const bool reads_a_again = sides > 0 && (kernels::is_very_wide(m, n) || (m < n && all_residuals));
  const Index pivoting = 2 * k * n + 4 * per_double * n + kernels::pivoted_solve_work(k, n) * sides;
  return 4 * k * sides + per_double * (n + sides) + (reads_a_again ? n * (m + sides) : 0) +
         (kernels::may_need_pivoting(rcond) ? pivoting : 0);
}

template <class T>
class LstsqSolver final : public Solver {
 public:
  explicit LstsqSolver(const Options& options) : Solver("lstsq", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    const Index sides = inputs[1].cols;
    if (inputs[1].rows != m) {
      throw InvalidArgument("lstsq needs as many rows in b as in a, but a is " + shape_text(m, n) +
                            " and b is " + shape_text(inputs[1].rows, sides));
    }
    if (options.rcond && !(rcond() >= 0 && std::isfinite(rcond())))
      throw InvalidArgument("lstsq: rcond must be finite and not negative");

    const Index k = std::min(m, n);
    const Index length = std::max(m, n);
    Shape shape = shape_of<T>(Factorization::svd, length, k, 2 * k * k + length * sides);
    shape.transposed = m < n;
    shape.decides_rank = kernels::needs_normalized_values(rcond());
    shape.usually_ends_with_qr = !options.values && rcond() <= 0;
    shape.extra_entries = extra_entries<T>(m, n, sides, rcond(), options.all_residuals);
    return {{ResultShape::matrix<T>(n, sides),
             ResultShape::vector<Real<T>>(options.all_residuals || m > n ? sides : 0),
             ResultShape::scalar<Index>(), ResultShape::vector<Real<T>>(options.values ? k : 0)},
            shape,
            codelets::batch::lstsq_work<T>(m, n, sides, options.values),
            // Only the batch kernel refines an ill-conditioned fit.
            k <= most_columns_refined && std::max(length, sides) <= most_rows_refined};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const auto x = arguments.result<T>(0, graph.slabs());
    const auto residuals = arguments.result<Real<T>>(1);
    const auto rank = arguments.result<Index>(2);
    const auto values = arguments.result<Real<T>>(3);
    lstsq<T>(graph, arguments.input<T>(0), arguments.input<T>(1), rcond(), {x, residuals, rank, values});
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Lstsq<T>>(
        graph, chunk.input<T>(0), chunk.layouts[0], chunk.input<T>(1), chunk.layouts[1], rcond(),
        chunk.result<T>(0), chunk.result<Real<T>>(1), chunk.result<Index>(2), chunk.result<Real<T>>(3));
  }

 private:
  double rcond() const { return options.rcond.value_or(kernels::no_rcond); }
};

}  // namespace

template <class T>
void lstsq(GraphBuilder& graph, const Source<T>& a, const Source<T>& b, double rcond, const Fit<T>& fit) {
  TiledFit<T> tiled(graph, a, b, rcond);
  if (!tiled.solve_at_full_rank(fit.x, fit.rank)) tiled.solve_at_any_rank(fit.x, fit.rank);
  graph.stage("finish");
  if (!fit.residuals.empty()) tiled.find_residuals(fit.x, fit.residuals);
  if (!fit.singular_values.empty()) tiled.deliver_singular_values(fit.singular_values);
}

std::unique_ptr<Solver> make_lstsq(detail::Type type, const Options& options) {
  return make_typed<LstsqSolver>(type, options);
}

#define INSTANTIATE(T) \
  template void lstsq<T>(GraphBuilder&, const Source<T>&, const Source<T>&, double, const Fit<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
