// Least squares for each member, by the method that algorithms/solvers/lstsq.cpp describes. A Team
// (cpu/team.hpp, cuda/block_team.cuh) does a member's steps between the factorisations.
#pragma once

#include "kernels/batch/conditioning.hpp"
#include "kernels/batch/qr_by_leaves.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::kernels::batch {

namespace step {
struct Load {};
struct ExamineTriangle {};
struct Solve {};
}  // namespace step

/// The rows of a tall member that one plain sum of Q^H b takes.
constexpr Index rows_per_sum(Index cols) { return cols < 16 ? 128 : longest_plain_sum(cols); }

/// S is the scalar type as the back end spells it.
template <class S>
struct LeastSquares {
  using R = Real<S>;

  Members<S> a;
  Members<S> b;
  RankRule rule;
  Solutions<S> out;
  StatusRow statuses;
  // The magnitudes of the columns of a and of b, and the largest in a.
  Packed<double> of_a{}, of_b{}, largest{};
  /// `tall` and then, if they are joined, the right-hand sides. Their R has Q^H b beside a's, so Q is not
  /// formed.
  Packed<S> factored{}, joined_r{};
  Packed<S> q{}, r{};
  /// R in the caller's units over the largest magnitude, and its singular values if they are a result.
  Packed<S> unscaled{};
  StatusRow value_statuses{};
  /// Whether it is surely of full rank, and then an estimate of its condition number. Only the others get
  /// SVDs.
  Packed<double> condition{};
  bool* is_sure = nullptr;
  Packed<S> u{}, vh{};
  Packed<R> s{};
  StatusRow svd_statuses{};
  /// R, or a wide matrix itself, with columns of norm one. Each is empty unless the rule needs it.
  Packed<S> normalized{};
  Packed<double> norms{};
  Packed<R> normalized_s{};
  StatusRow normalized_statuses{};
  // For the pivoted QR.
  Packed<S> row_space{}, taus{}, solve_work{};
  Packed<Index> order{};
  Packed<double> pivot_work{};
  // These have a column for each right-hand side, and `terms` as many for each piece of a long sum.
  Packed<S> separate_b{}, residual{}, c{}, rotated{}, y{}, terms{}, like_x{};

  constexpr bool wide() const { return a.rows() < a.cols(); }
  /// More right-hand sides would cost more to factor than Q does to form.
  constexpr bool is_joined() const { return !wide() && b.cols() <= a.cols(); }

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::Load, Team& team, Index k) const {
    const double in_a = measure(team, a[k], of_a[k]);
    const double in_b = measure(team, b[k], of_b[k]);
    team.once([&] {
      largest[k][0] = in_a;
      statuses.set(k, in_a < infinity && in_b < infinity ? Status::ok : Status::non_finite);
    });
    rescale(team, b[k], Rescaling{.divide_by = {of_b[k], Per::column}}, scaled_b(k));
    if (wide()) {
      rescale(team, a[k].adjoint(), Rescaling{.divide_by = {largest[k]}}, tall(k));
      normalize(team, k, a[k], {of_a[k], Per::column});
    } else {
      rescale(team, a[k], Rescaling{.divide_by = {of_a[k], Per::column}}, tall(k));
    }
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::ExamineTriangle, Team& team, Index k) const {
    if (is_joined()) team.for_each(r.rows, r.cols, [&](Index i, Index j) { r[k](i, j) = joined_r[k](i, j); });
    const Rescaling units = wide() ? Rescaling{} : Rescaling{{of_a[k], Per::column}, {largest[k]}};
    if (!wide()) rescale(team, r[k].view(), units, unscaled[k]);
    const Conditioning found = conditioning_of<S>(team, r[k], units, u[k]);
    const bool has_full_rank =
        is_surely_of_full_rank(rule, r.rows, found, wide() ? spread_of_columns(team, k) : 1);
    team.once([&] {
      is_sure[k] = has_full_rank;
      condition[k][0] = found.unscaled * std::sqrt(static_cast<double>(r.rows));
    });
    if (!has_full_rank && !wide()) normalize(team, k, r[k].view(), {});
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void operator()(step::Solve, Team& team, Index k) const {
    if (statuses[k] != Status::ok) return;
    Status status = is_in_doubt(k) ? svd_statuses[k] : Status::ok;
    if (status == Status::ok && is_in_doubt(k) && !normalized_s.empty()) status = normalized_statuses[k];
    if (status == Status::ok && !out.singular_values.empty()) status = value_statuses[k];
    // A failed SVD leaves no values to go by.
    RankDecision decision;
    if (status == Status::ok) {
      decision = is_in_doubt(k) ? rule.decide<R, S>(s[k], normalized_s[k], diagonal_of<S>(r[k]),
                                                    largest[k][0], {norms[k], of_a[k]})
                                : RankDecision{r.rows, FitMethod::substitution};
    }
    find_right_side(team, k);
    Index rank = decision.rank;
    if (decision.method == FitMethod::pivoted_qr) {
      const PivotedQr<S> pivoted{normalized[k], norms[k], of_a[k], row_space[k], taus[k], order[k]};
      rank = PivotedFactorization<S>(pivoted, pivot_work[k]).run(team, decision);
      solve_pivoted<S>(team, pivoted.read_only(), rank, c[k], of_b[k], solve_work[k], out.x[k]);
    } else if (wide()) {
      solve_wide(team, k, decision);
    } else {
      solve_tall(team, k, decision);
    }
    if (!out.residuals.empty()) find_residuals(team, k);
    const ScaleFactor to_values = exponent_ratio(largest[k][0], 1);
    team.for_each(out.singular_values.rows, 1, [&](Index i, Index) {
      out.singular_values[k][i] = scaled<R>(out.singular_values[k][i], to_values);
    });
    team.once([&] {
      out.ranks[k] = rank;
      statuses.set(k, status);
    });
  }

 private:
  /// A tall matrix with each column scaled by its magnitude, or the adjoint of a wide one over the largest.
  constexpr Tile<S> tall(Index k) const { return factored[k].block(0, 0, factored.rows, r.cols); }
  constexpr Tile<S> scaled_b(Index k) const {
    return is_joined() ? factored[k].block(0, r.cols, b.rows(), b.cols()) : separate_b[k];
  }
  constexpr bool is_in_doubt(Index k) const { return !is_sure[k]; }

  /// Of a wide matrix: its longest column over its shortest.
  template <class Team>
  EIGENTILE_HOST_DEVICE double spread_of_columns(Team& team, Index k) const {
    double longest = 0;
    double inverse_of_shortest = 0;
    team.for_each(norms.rows, 1, [&](Index j, Index) {
      const double length = scaled<double>(norms[k][j], exponent_ratio(of_a[k][j], largest[k][0]));
      longest = std::max(longest, length);
      inverse_of_shortest = std::max(inverse_of_shortest, 1 / length);
    });
    longest = team.maximum(longest);
    return longest * team.maximum(inverse_of_shortest);
  }

  /// Finds the magnitude of each column, and returns the largest.
  template <class Team>
  static EIGENTILE_HOST_DEVICE double measure(Team& team, View<const S> source, Tile<double> magnitudes) {
    double mine = 0;
    team.for_lines(source.cols, source.rows, [&](Index j, typename Team::Lanes lanes) {
      const double found = lanes.maximum([&](Index i) { return largest_part(source(i, j)); });
      if (lanes.leads()) magnitudes[j] = found;
      mine = std::max(mine, found);
    });
    return team.maximum(mine);
  }

  template <class Team>
  static EIGENTILE_HOST_DEVICE void rescale(Team& team, View<const S> source, Rescaling rescaling,
                                            Tile<S> target) {
    const auto copy = [=](Index i, Index j, ScaleFactor factor) {
      target(i, j) = scaled<S>(entry_of(source, {}, i, j), factor);
    };
    if (rescaling.varies_by_row()) {
      team.for_each(source.rows, source.cols, [&](Index i, Index j) { copy(i, j, rescaling.at(i, j)); });
    } else {
      team.for_each(source.rows, source.cols, [&](Index j) { return rescaling.at(0, j); }, copy);
    }
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void normalize(Team& team, Index k, View<const S> source,
                                       Magnitudes magnitudes) const {
    team.for_lines(normalized.cols, source.rows, [&](Index j, typename Team::Lanes lanes) {
      const double norm =
          normalize_column(lanes, source, j, exponent_ratio(1, magnitudes.at(0, j)), normalized[k]);
      if (lanes.leads()) norms[k][j] = norm;
    });
  }

  /// c = start + factor left^H right, from plain sums of `piece` terms. `start` may be empty.
  template <class Team>
  EIGENTILE_HOST_DEVICE void long_product(Team& team, Index k, Tile<S> start, R factor, Tile<S> left,
                                          Tile<S> right, Index piece) const {
    for (Index first = 0; first < left.rows; first += piece) {
      const Index length = std::min(piece, left.rows - first);
      team.multiply(Op::adjoint, left.block(first, 0, length, c.rows), right.block(first, 0, length, c.cols),
                    terms[k].block(0, first / piece * c.cols, c.rows, c.cols));
    }
    team.for_each(c.rows, c.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      if (!start.empty()) sum.add_product(start(i, j), S(1));
      for (Index col = j; col < terms.cols; col += c.cols) sum.add_product(terms[k](i, col), S(factor));
      c[k](i, j) = sum.rounded();
    });
  }

  /// c = Q^H b, or b itself if the matrix is wide.
  template <class Team>
  EIGENTILE_HOST_DEVICE void find_right_side(Team& team, Index k) const {
    if (wide()) {
      team.for_each(c.rows, c.cols, [&](Index i, Index j) { c[k](i, j) = scaled_b(k)(i, j); });
    } else if (is_joined()) {
      team.for_each(c.rows, c.cols, [&](Index i, Index j) { c[k](i, j) = joined_r[k](i, r.cols + j); });
    } else if (terms.empty()) {
      team.multiply(Op::adjoint, q[k], scaled_b(k), c[k]);
    } else {
      long_product(team, k, {}, 1, q[k], scaled_b(k), rows_per_sum(q.cols));
    }
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void solve_tall(Team& team, Index k, RankDecision decision) const {
    const Magnitudes sides{of_b[k], Per::column};
    if (is_in_doubt(k)) {
      solve_by_svd(team, k, decision.rank, 0);
      rescale(team, y[k].view(), {sides, {largest[k]}}, out.x[k]);
    }
    if (decision.method != FitMethod::substitution) return;
    team.for_each(c.rows, c.cols, [&](Index i, Index j) { y[k](i, j) = c[k](i, j); });
    team.substitute(Op::none, r[k], y[k]);
    const double spread = is_in_doubt(k) ? s[k][s.rows - 1] / s[k][0] : 1 / condition[k][0];
    if (spread * spread < std::numeric_limits<R>::epsilon()) refine_tall(team, k);
    prefer_if_finite(team, y[k], {sides, {of_a[k], Per::row}}, out.x[k]);
  }

  template <class Team>
  EIGENTILE_HOST_DEVICE void solve_wide(Team& team, Index k, RankDecision decision) const {
    if (is_in_doubt(k)) solve_by_svd(team, k, decision.rank, 0);
    if (decision.method == FitMethod::substitution) {
      team.substitute(Op::adjoint, r[k], c[k]);
      prefer_if_finite(team, c[k], {}, y[k]);
    }
    team.multiply(Op::none, q[k], y[k], out.x[k]);
    if (!terms.empty()) refine_wide(team, k, decision.rank);
    rescale(team, out.x[k].view(), {{of_b[k], Per::column}, {largest[k]}}, out.x[k]);
  }

  /// y = R^+ c with the unscaled R, or with its adjoint if the matrix is wide.
  template <class Team>
  EIGENTILE_HOST_DEVICE void solve_by_svd(Team& team, Index k, Index rank, double cutoff) const {
    const Op op = wide() ? Op::none : Op::adjoint;
    team.multiply(op, wide() ? vh[k] : u[k], c[k], rotated[k]);
    team.for_each(c.rows, c.cols, [&](Index i, Index j) {
      rotated[k](i, j) = scaled<S>(rotated[k](i, j), inverse_value<R>(s[k], rank, cutoff, i));
    });
    team.multiply(op, wide() ? u[k] : vh[k], rotated[k], y[k]);
  }

  /// From the solution that the caller gets.
  template <class Team>
  EIGENTILE_HOST_DEVICE void find_residuals(Team& team, Index k) const {
    const Tile<S> scaled_x = wide() ? like_x[k] : y[k];
    rescale(team, out.x[k].view(), {{of_a[k], Per::row}, {of_b[k], Per::column}}, scaled_x);
    if (wide()) rescale(team, a[k].adjoint(), Rescaling{.divide_by = {of_a[k], Per::row}}, tall(k));
    team.multiply(wide() ? Op::adjoint : Op::none, tall(k), scaled_x, residual[k]);
    team.for_lines(b.cols(), b.rows(), [&](Index j, typename Team::Lanes lanes) {
      const double sum =
          lanes.sum([&](Index i) { return wide_square(scaled_b(k)(i, j) - residual[k](i, j)); });
      if (lanes.leads()) out.residuals[k][j] = unscaled_squares<R>(sum, of_b[k][j]);
    });
  }

  /// One step on the semi-normal equations, with both products in twice the precision. It takes out the error
  /// of the factorisation, which would otherwise leave the last digits of an ill-conditioned fit to chance.
  template <class Team>
  EIGENTILE_HOST_DEVICE void refine_tall(Team& team, Index k) const {
    const Tile<S> matrix = tall(k);
    const Tile<S> step = rotated[k];
    team.for_each(matrix.rows, step.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      sum.add_product(scaled_b(k)(i, j), S(1));
      for (Index l = 0; l < matrix.cols; ++l) sum.add_product(-matrix(i, l), y[k](l, j));
      residual[k](i, j) = sum.rounded();
    });
    team.for_each(step.rows, step.cols, [&](Index i, Index j) {
      CompensatedSum<S> sum;
      for (Index l = 0; l < matrix.rows; ++l) sum.add_product(conjugate(matrix(l, i)), residual[k](l, j));
      step(i, j) = sum.rounded();
    });
    team.substitute(Op::adjoint, r[k], step);
    team.substitute(Op::none, r[k], step);
    team.for_each(step.cols, 1, [&](Index j, Index) {
      double change = 0;
      double size = 0;
      for (Index i = 0; i < step.rows; ++i) {
        change = std::max(change, largest_part(step(i, j)));
        size = std::max(size, largest_part(y[k](i, j)));
      }
      // A large step means that the matrix is too near to singular for it.
      for (Index i = 0; 8 * change < size && i < step.rows; ++i) y[k](i, j) += step(i, j);
    });
  }

  /// One step, from a residual that is summed in short pieces.
  template <class Team>
  EIGENTILE_HOST_DEVICE void refine_wide(Team& team, Index k, Index rank) const {
    const Tile<S> x = out.x[k];
    long_product(team, k, scaled_b(k), -1, tall(k), x, longest_plain_sum(r.rows));
    is_in_doubt(k) ? solve_by_svd(team, k, rank, refinement_cutoff<S>)
                   : team.substitute(Op::adjoint, r[k], c[k]);
    team.multiply(Op::none, q[k], is_in_doubt(k) ? y[k] : c[k], like_x[k]);
    team.for_each(x.rows, x.cols, [&](Index i, Index j) { x(i, j) += like_x[k](i, j); });
  }

  template <class Team>
  static EIGENTILE_HOST_DEVICE void prefer_if_finite(Team& team, Tile<S> substituted, Rescaling rescaling,
                                                     Tile<S> solution) {
    team.for_lines(solution.cols, solution.rows, [&](Index j, typename Team::Lanes lanes) {
      if (lanes.maximum([&](Index i) { return largest_part(substituted(i, j)); }) == infinity) return;
      lanes.for_each([&](Index i) { solution(i, j) = scaled<S>(substituted(i, j), rescaling.at(i, j)); });
    });
  }
};

template <class T>
void reserve_workspace(const Context& context, LeastSquares<T>& problem) {
  const Index count = problem.a.count();
  const Index m = problem.a.rows();
  const Index n = problem.a.cols();
  const Index p = problem.b.cols();
  const Index k = std::min(m, n);
  const Index length = std::max(m, n);
  const auto reserve = [&]<class U>(Index rows, Index cols, Packed<U>& first, auto&... others) {
    first = packed_scratch<U>(context, count, rows, cols);
    ((others = packed_scratch<U>(context, count, rows, cols)), ...);
  };
  reserve(n, 1, problem.of_a);
  reserve(p, 1, problem.of_b);
  reserve(1, 1, problem.largest, problem.condition);
  const Index factored_cols = problem.is_joined() ? k + p : k;
  reserve(length, factored_cols, problem.factored);
  if (problem.is_joined()) {
    reserve(std::min(length, factored_cols), factored_cols, problem.joined_r);
  } else {
    reserve(length, k, problem.q);
    reserve(m, p, problem.separate_b);
  }
  reserve(k, k, problem.r, problem.u, problem.vh);
  problem.unscaled = problem.wide() ? problem.r : packed_scratch<T>(context, count, k, k);
  reserve(k, 1, problem.s);
  problem.value_statuses = {context.scratch<Status>(count).data};
  problem.is_sure = context.scratch<bool>(count).data;
  problem.svd_statuses = {context.scratch<Status>(count).data, nullptr, problem.is_sure};
  reserve(m, p, problem.residual);
  reserve(k, p, problem.c, problem.rotated, problem.y);
  const Index pieces = ceil_div(length, problem.wide() ? longest_plain_sum(k) : rows_per_sum(k));
  if (pieces > 1 && !problem.is_joined()) reserve(k, p * pieces, problem.terms);
  if (problem.wide()) reserve(n, p, problem.like_x);
  if (may_need_pivoting(problem.rule.rcond)) {
    reserve(k, n, problem.normalized);
    reserve(n, 1, problem.norms);
    reserve(n, k, problem.row_space);
    reserve(k, 1, problem.taus);
    reserve(pivoted_solve_work(k, n), p, problem.solve_work);
    reserve(n, 1, problem.order);
    reserve(n, 2, problem.pivot_work);
  }
  if (needs_normalized_values(problem.rule.rcond)) {
    reserve(k, 1, problem.normalized_s);
    problem.normalized_statuses = {context.scratch<Status>(count).data, nullptr, problem.is_sure};
  }
}

/// `teams` is as for `qr_by_leaves`, and says if it can see that all of some flags are set.
template <class T>
void solve_least_squares(const auto& teams, const Members<T>& a, const Members<T>& b, double rcond,
                         Solutions<T> out, StatusRow statuses) {
  const auto& context = teams.context;
  const Index count = a.count();
  LeastSquares<T> problem{a, b, rank_rule<T>(a.cols(), rcond), out, statuses};
  reserve_workspace(context, problem);
  const Index k = problem.r.rows;
  teams.run(problem, step::Load{}, count, a.rows(), a.cols() + b.cols());
  qr_by_leaves(teams, problem.factored.members(count), problem.q,
               problem.is_joined() ? problem.joined_r : problem.r);
  teams.run(problem, step::ExamineTriangle{}, count, k, k);
  if (!out.singular_values.empty()) {
    svd(context, problem.unscaled.members(count), Packed<T>{}, out.singular_values, Packed<T>{},
        problem.value_statuses);
  }
  svd(context, problem.unscaled.members(count), problem.u, problem.s, problem.vh, problem.svd_statuses);
  if (needs_normalized_values(rcond) && !teams.knows_all(problem.is_sure, count)) {
    Packed<T> square = problem.normalized;
    if (problem.wide()) {
      square = packed_scratch<T>(context, count, k, k);
      qr_by_leaves(teams, problem.normalized.members(count).adjoint(), Packed<T>{}, square);
    }
    svd(context, square.members(count), Packed<T>{}, problem.normalized_s, Packed<T>{},
        problem.normalized_statuses);
  }
  teams.run(problem, step::Solve{}, count, a.rows(), a.cols() + b.cols());
}

}  // namespace eigentile::kernels::batch
