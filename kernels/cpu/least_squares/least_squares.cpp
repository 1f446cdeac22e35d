#include "kernels/least_squares/least_squares.hpp"

#include "kernels/cpu/team.hpp"

namespace eigentile::kernels {

template <class T>
void add_multiple(const CpuContext&, Real<T> factor, ConstTile<T> x, Tile<T> y) {
  for (Index j = 0; j < y.cols; ++j) {
    for (Index i = 0; i < y.rows; ++i) y(i, j) += factor * x(i, j);
  }
}

void decide_rank(const CpuContext&, RankRule rule, RankEvidence evidence, Tile<RankDecision> decision,
                 Tile<Index> rank) {
  decision[0] = evidence.decide(rule);
  rank[0] = decision[0].rank;
}

template <class T>
void divide_by_values(const CpuContext&, ConstTile<double> values, ConstTile<RankDecision> decision,
                      double cutoff, Tile<T> c) {
  for (Index j = 0; j < c.cols; ++j) {
    for (Index i = 0; i < c.rows; ++i)
      c(i, j) = scaled<T>(c(i, j), inverse_value(values, decision[0].rank, cutoff, i));
  }
}

template <class T>
void prefer_substitution(const CpuContext&, ConstTile<RankDecision> decision, ConstTile<T> substituted,
                         Rescaling rescaling, Tile<T> x) {
  if (decision[0].method != FitMethod::substitution) return;
  for (Index j = 0; j < x.cols; ++j) {
    const T* column = &substituted(0, j);
    const bool finite =
        std::all_of(column, column + x.rows, [](T entry) { return largest_part(entry) < infinity; });
    for (Index i = 0; finite && i < x.rows; ++i) x(i, j) = scaled<T>(column[i], rescaling.at(i, j));
  }
}

template <class T>
void factor_pivoted(const CpuContext& context, ConstTile<RankDecision> decision, PivotedQr<T> qr,
                    Tile<Index> rank) {
  if (decision[0].method != FitMethod::pivoted_qr) return;
  CoreTeam team{context};
  rank[0] = PivotedFactorization<T>(qr, context.scratch<double>(qr.a.cols, 2)).run(team, decision[0]);
}

template <class T>
void fit_pivoted(const CpuContext& context, ConstTile<RankDecision> decision, PivotedQr<const T> qr,
                 ConstTile<Index> rank, ConstTile<T> c, ConstTile<double> sides, Tile<T> x) {
  if (decision[0].method != FitMethod::pivoted_qr) return;
  CoreTeam team{context};
  solve_pivoted<T>(team, qr, rank[0], c, sides,
                   context.scratch<T>(pivoted_solve_work(qr.a.rows, qr.a.cols), c.cols), x);
}

template <class T>
void squared_column_norms(const CpuContext&, ConstTile<T> c, ConstTile<double> magnitudes,
                          Tile<Real<T>> norms) {
  for (Index j = 0; j < c.cols; ++j) {
    double sum = 0;
    for (Index i = 0; i < c.rows; ++i) sum += wide_square(c(i, j));
    norms[j] = unscaled_squares<Real<T>>(sum, magnitudes.empty() ? 1 : magnitudes[j]);
  }
}

template <class T>
void fill_with_probes(const CpuContext&, Tile<T> probes) {
  for (Index j = 0; j < probes.cols; ++j) {
    for (Index i = 0; i < probes.rows; ++i) probes(i, j) = probe_entry(i, j);
  }
}

#define INSTANTIATE(T)                                                                                      \
  template void add_multiple<T>(const CpuContext&, Real<T>, ConstTile<T>, Tile<T>);                         \
  template void divide_by_values<T>(const CpuContext&, ConstTile<double>, ConstTile<RankDecision>, double,  \
                                    Tile<T>);                                                               \
  template void prefer_substitution<T>(const CpuContext&, ConstTile<RankDecision>, ConstTile<T>, Rescaling, \
                                       Tile<T>);                                                            \
  template void factor_pivoted<T>(const CpuContext&, ConstTile<RankDecision>, PivotedQr<T>, Tile<Index>);   \
  template void fit_pivoted<T>(const CpuContext&, ConstTile<RankDecision>, PivotedQr<const T>,              \
                               ConstTile<Index>, ConstTile<T>, ConstTile<double>, Tile<T>);                 \
  template void fill_with_probes<T>(const CpuContext&, Tile<T>);                                            \
  template void squared_column_norms<T>(const CpuContext&, ConstTile<T>, ConstTile<double>, Tile<Real<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
