// A thread takes an entry, a warp a column, or one block the pivoted QR. Only that takes a share of the time,
// where it is needed.
#include "kernels/cuda/block_team.cuh"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::kernels {
namespace {

using batch::largest_team;

template <class T>
struct AddEntry {
  Real<T> factor;
  Tile<const T> x;
  Tile<T> y;

  __device__ void operator()(Index i, Index j) const { y(i, j) += factor * x(i, j); }
};

__global__ void decide_kernel(RankRule rule, RankEvidence evidence, RankDecision* decision, Index* rank) {
  *decision = evidence.decide(rule);
  *rank = decision->rank;
}

template <class T>
struct DivideEntry {
  Tile<const double> values;
  const RankDecision* decision;
  double cutoff;
  Tile<T> c;

  __device__ void operator()(Index i, Index j) const {
    c(i, j) = scaled<T>(c(i, j), inverse_value(values, decision->rank, cutoff, i));
  }
};

template <class T>
__global__ void prefer_kernel(const RankDecision* decision, Tile<const T> substituted, Rescaling rescaling,
                              Tile<T> x) {
  const Index j = global_thread() / warp_size;
  if (j >= x.cols || decision->method != FitMethod::substitution) return;
  bool finite = true;
  for (Index i = lane_id(); i < x.rows; i += warp_size) finite &= largest_part(substituted(i, j)) < infinity;
  if (!__all_sync(all_lanes, finite)) return;
  for (Index i = lane_id(); i < x.rows; i += warp_size)
    x(i, j) = scaled<T>(substituted(i, j), rescaling.at(i, j));
}

template <class T>
__global__ void __launch_bounds__(largest_team)
    factor_pivoted_kernel(const RankDecision* decision, PivotedQr<T> qr, Tile<double> work, Index* rank) {
  if (decision->method != FitMethod::pivoted_qr) return;
  BlockTeam<Index> team;
  const Index found = PivotedFactorization<T>(qr, work).run(team, *decision);
  if (threadIdx.x == 0) *rank = found;
}

/// A block takes one right-hand side.
template <class T>
__global__ void __launch_bounds__(largest_team)
    fit_pivoted_kernel(const RankDecision* decision, PivotedQr<const T> qr, const Index* rank,
                       Tile<const T> c, Tile<const double> sides, Tile<T> work, Tile<T> x) {
  if (decision->method != FitMethod::pivoted_qr) return;
  BlockTeam<Index> team;
  const Index j = blockIdx.x;
  solve_pivoted<T>(team, qr, *rank, c.block(0, j, c.rows, 1), sides.block(j, 0, 1, 1),
                   work.block(0, j, work.rows, 1), x.block(0, j, x.rows, 1));
}

template <class T>
__global__ void norms_kernel(Tile<const T> c, Tile<const double> magnitudes, Real<T>* norms) {
  const Index j = global_thread() / warp_size;
  if (j >= c.cols) return;
  double sum = 0;
  for (Index i = lane_id(); i < c.rows; i += warp_size) sum += wide_square(c(i, j));
  sum = warp_sum(sum);
  if (lane_id() == 0) norms[j] = unscaled_squares<Real<T>>(sum, magnitudes.empty() ? 1 : magnitudes[j]);
}

template <class T>
struct ProbeEntry {
  Tile<T> probes;

  __device__ void operator()(Index i, Index j) const { probes(i, j) = probe_entry(i, j); }
};

}  // namespace

template <class T>
void add_multiple(const CudaContext& context, Real<T> factor, ConstTile<T> x, Tile<T> y) {
  for_each_entry(context, y.rows, y.cols, AddEntry<Native<T>>{factor, native(x), native(y)});
}

void decide_rank(const CudaContext& context, RankRule rule, RankEvidence evidence,
                 Tile<RankDecision> decision, Tile<Index> rank) {
  launch(context, decide_kernel, {1, 1}, rule, evidence, decision.data, rank.data);
}

template <class T>
void divide_by_values(const CudaContext& context, ConstTile<double> values, ConstTile<RankDecision> decision,
                      double cutoff, Tile<T> c) {
  for_each_entry(context, c.rows, c.cols, DivideEntry<Native<T>>{values, decision.data, cutoff, native(c)});
}

template <class T>
void prefer_substitution(const CudaContext& context, ConstTile<RankDecision> decision,
                         ConstTile<T> substituted, Rescaling rescaling, Tile<T> x) {
  launch(context, prefer_kernel<Native<T>>, one_per_item(x.cols, warp_size), decision.data,
         native(substituted), rescaling, native(x));
}

template <class T>
void factor_pivoted(const CudaContext& context, ConstTile<RankDecision> decision, PivotedQr<T> qr,
                    Tile<Index> rank) {
  launch(context, factor_pivoted_kernel<Native<T>>, {1, largest_team}, decision.data, batch::as_native(qr),
         context.scratch<double>(qr.a.cols, 2), rank.data);
}

template <class T>
void fit_pivoted(const CudaContext& context, ConstTile<RankDecision> decision, PivotedQr<const T> qr,
                 ConstTile<Index> rank, ConstTile<T> c, ConstTile<double> sides, Tile<T> x) {
  const Tile<T> work = context.scratch<T>(pivoted_solve_work(qr.a.rows, qr.a.cols), c.cols);
  launch(context, fit_pivoted_kernel<Native<T>>, {c.cols, batch::team_size(qr.a.rows, qr.a.cols)},
         decision.data, std::bit_cast<PivotedQr<const Native<T>>>(qr), rank.data, native(c), sides,
         native(work), native(x));
}

template <class T>
void squared_column_norms(const CudaContext& context, ConstTile<T> c, ConstTile<double> magnitudes,
                          Tile<Real<T>> norms) {
  launch(context, norms_kernel<Native<T>>, one_per_item(c.cols, warp_size), native(c), magnitudes,
         norms.data);
}

template <class T>
void fill_with_probes(const CudaContext& context, Tile<T> probes) {
  for_each_entry(context, probes.rows, probes.cols, ProbeEntry<Native<T>>{native(probes)});
}

#define INSTANTIATE(T)                                                                                       \
  template void add_multiple<T>(const CudaContext&, Real<T>, ConstTile<T>, Tile<T>);                         \
  template void divide_by_values<T>(const CudaContext&, ConstTile<double>, ConstTile<RankDecision>, double,  \
                                    Tile<T>);                                                                \
  template void prefer_substitution<T>(const CudaContext&, ConstTile<RankDecision>, ConstTile<T>, Rescaling, \
                                       Tile<T>);                                                             \
  template void factor_pivoted<T>(const CudaContext&, ConstTile<RankDecision>, PivotedQr<T>, Tile<Index>);   \
  template void fit_pivoted<T>(const CudaContext&, ConstTile<RankDecision>, PivotedQr<const T>,              \
                               ConstTile<Index>, ConstTile<T>, ConstTile<double>, Tile<T>);                  \
  template void fill_with_probes<T>(const CudaContext&, Tile<T>);                                            \
  template void squared_column_norms<T>(const CudaContext&, ConstTile<T>, ConstTile<double>, Tile<Real<T>>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
