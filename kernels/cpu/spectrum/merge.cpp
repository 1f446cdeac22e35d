#include "kernels/spectrum/merge.hpp"

#include <utility>

#include "kernels/cpu/band/short_vectors.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/spectrum/deflation.hpp"
#include "kernels/spectrum/secular.hpp"

namespace eigentile::kernels {
namespace {

template <class R>
struct OneThread {
  static constexpr int lanes = 8;

  static Pair<R> sum(int begin, int end, const auto& term) {
    R first = 0;
    R second = 0;
#pragma omp simd reduction(+ : first, second)
    for (int j = begin; j < end; ++j) {
      first += term(j).first;
      second += term(j).second;
    }
    return {first, second};
  }
  static R product(int begin, int end, const auto& factor) {
    R result = 1;
#pragma omp simd reduction(* : result)
    for (int j = begin; j < end; ++j) result *= factor(j);
    return result;
  }
  static void for_each(int begin, int end, const auto& action) {
    for (int j = begin; j < end; ++j) action(j);
  }
  static bool leads() { return true; }
};

template <class R>
EIGENTILE_VECTORIZE void solve_all(const Level& level, Range positions, const Equations<R>& equations,
                                   Root<R>* roots, R* values) {
  for (Index k = 0; k < positions.size(); ++k) {
    solve_position(OneThread<R>(), level, positions.begin + k, equations, roots[k], values[k]);
  }
}

template <class R>
EIGENTILE_VECTORIZE void refit_all(const Level& level, Range positions, const Equations<R>& equations,
                                   Tile<const Root<R>> roots, R* weights) {
  for (Index k = 0; k < positions.size(); ++k) {
    refit_position(OneThread<R>(), level, positions.begin + k, equations, roots, weights[k]);
  }
}

template <class R>
EIGENTILE_VECTORIZE void form_all(const Level& level, Range positions, Tile<const Index> order, Side side,
                                  const Solution<R>& solution, Tile<R> coefficients) {
  for (Index k = 0; k < positions.size(); ++k) {
    const Index position = order.empty() ? positions.begin + k : order[k];
    coefficients_at(OneThread<R>(), level, position, side, solution, &coefficients(0, k));
  }
}

/// Sets those last columns of c = a b for which b has few entries, and returns how many columns are left.
template <class R>
EIGENTILE_VECTORIZE Index multiply_sparse_columns(Tile<const R> a, Tile<const R> b, Tile<R> c) {
  // An entry costs as much as this many in GEMM.
  constexpr Index slowdown = 16;
  for (Index j = b.cols - 1; j >= 0; --j) {
    const R* column = &b(0, j);
    if ((b.rows - std::count(column, column + b.rows, R{0})) * slowdown > b.rows) return j + 1;
    std::fill_n(&c(0, j), c.rows, R{0});
    for (Index k = 0; k < b.rows; ++k) {
      if (column[k] != 0) add_multiple(column[k], &a(0, k), &c(0, j), c.rows);
    }
  }
  return 0;
}

/// The next run of rows from `begin` on that are not zero. It spans gaps too short to be worth a new GEMM.
template <class R>
Range next_used_rows(Tile<const R> b, Index begin) {
  constexpr Index shortest_gap = 16;
  const auto is_zero = [&](Index i) {
    for (Index j = 0; j < b.cols; ++j) {
      if (b(i, j) != 0) return false;
    }
    return true;
  };
  while (begin < b.rows && is_zero(begin)) ++begin;
  Index end = begin;
  for (Index i = begin; i < std::min(end + shortest_gap, b.rows); ++i) {
    if (!is_zero(i)) end = i + 1;
  }
  return {begin, end};
}

/// c = a b, for a merge's coefficients b: a deflated pole has a row of zeros in the roots' columns, and a
/// sparse column after them.
template <class R>
void multiply_coefficients(const CpuContext& context, Tile<const R> a, Tile<const R> b, Tile<R> c) {
  b.cols = c.cols = multiply_sparse_columns(a, b, c);
  R kept = 0;
  for (Range used = next_used_rows(b, 0); used.size() > 0; used = next_used_rows(b, used.end)) {
    blas::gemm(context, Op::none, Op::none, 1, a.block(0, used.begin, a.rows, used.size()),
               b.block(used.begin, 0, used.size(), b.cols), std::exchange(kept, 1), c);
  }
}

}  // namespace

template <class R>
void tear(const CpuContext&, Level level, ConstTile<double> diagonals, Tile<R> values, Tile<R> right,
          Tile<R> left) {
  const SolveLeaf<R> solve{level, diagonals, values, right, left};
  for (Index position = 0; position < level.size; ++position) solve(position);
}

template <class R>
void deflate(const CpuContext& context, Level level, ConstTile<double> diagonals, Tile<const R> vectors,
             ConstTile<R> values, Tile<R> poles, Tile<Deflation<R>> deflation) {
  Candidate<R>* sorted = context.scratch<Candidate<R>>(std::min(level.width, level.size)).data;
  for (Index begin = 0; begin < level.size;) {
    const Node node = level.node_at(begin);
    const Coupling<R> link = coupling<R>(level, node, diagonals);
    for (Index k = 0; k < node.size(); ++k) sorted[k] = candidate_at(node, link, vectors, values, begin + k);
    std::ranges::sort(sorted, sorted + node.size(), {}, [&](const Candidate<R>& each) {
      return std::pair(sort_key<R>(level, node, values, begin + each.source), each.source);
    });
    Deflator<R> deflator(level, node, link, sorted, largest_weighted_pole(sorted, {0, node.size()}), poles,
                         deflation);
    for (Index k = deflator.to_add().begin; k < deflator.to_add().end; ++k) deflator.add(sorted[k]);
    deflator.finish();
    begin = node.end;
  }
}

template <class R>
void solve_secular(const CpuContext&, Level level, Range positions, Equations<R> equations,
                   Tile<Root<R>> roots, Tile<R> values) {
  solve_all(level, positions, equations, roots.data, values.data);
}

template <class R>
void refit_weights(const CpuContext&, Level level, Range positions, Equations<R> equations,
                   ConstTile<Root<R>> roots, Tile<R> weights) {
  refit_all(level, positions, equations, roots, weights.data);
}

template <class R>
void form_coefficients(const CpuContext&, Level level, Range positions, Tile<const Index> order, Side side,
                       Solution<R> solution, Tile<R> coefficients) {
  form_all(level, positions, order, side, solution, coefficients);
}

template <class R>
void combine_halves(const CpuContext& context, Level level, Range positions, ConstTile<R> vectors,
                    ConstTile<R> coefficients, Tile<R> merged) {
  for_each_half(
      level, positions, vectors, coefficients, merged,
      [&](Tile<const R> a, Tile<const R> b, Tile<R> c) { multiply_coefficients(context, a, b, c); });
}

#define INSTANTIATE(R)                                                                                      \
  template void tear<R>(const CpuContext&, Level, ConstTile<double>, Tile<R>, Tile<R>, Tile<R>);            \
  template void deflate<R>(const CpuContext&, Level, ConstTile<double>, Tile<const R>, ConstTile<R>,        \
                           Tile<R>, Tile<Deflation<R>>);                                                    \
  template void solve_secular<R>(const CpuContext&, Level, Range, Equations<R>, Tile<Root<R>>, Tile<R>);    \
  template void refit_weights<R>(const CpuContext&, Level, Range, Equations<R>, ConstTile<Root<R>>,         \
                                 Tile<R>);                                                                  \
  template void form_coefficients<R>(const CpuContext&, Level, Range, Tile<const Index>, Side, Solution<R>, \
                                     Tile<R>);                                                              \
  template void combine_halves<R>(const CpuContext&, Level, Range, ConstTile<R>, ConstTile<R>, Tile<R>);
EIGENTILE_FOR_EACH_REAL(INSTANTIATE)

}  // namespace eigentile::kernels
