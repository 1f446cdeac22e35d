#include "algorithms/stages/tall_svd.hpp"

#include "algorithms/graph/source.hpp"
#include "algorithms/stages/band_reduction.hpp"
#include "algorithms/stages/divide_and_conquer.hpp"
#include "codelets/band/bidiagonalize.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
Reduction<T> reduce_in_one_stage(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce");
  const Index n = a.cols();
  const Region<T> right = graph.workspace<T>(n, n - 1);
  const Region<double> diagonals = graph.workspace<double>(n, 2);
  const Region<T> left_taus = graph.workspace<T>(1, n);
  const Region<T> right_taus = graph.workspace<T>(1, n - 1);
  const Reduction<T> reduction{diagonals, {a, left_taus}, {right.row_block({1, n}), right_taus}};
  graph.submit_critical<codelets::Bidiagonalize<T>>(a, right, reduction.left.taus, reduction.right.taus,
                                                    reduction.diagonals);
  return reduction;
}

}  // namespace

template <class T>
Region<double> decompose(GraphBuilder& graph, const Region<T>& a, const Region<T>& u, const Region<T>& v,
                         Index top) {
  using kernels::Problem;
  const Index n = a.cols();
  if (n == 0) {
    fill(graph, u, 1);
    return graph.workspace<double>(0, 1);
  }
  const Reduction<T> reduction =
      n <= graph.plan().one_stage_order ? reduce_in_one_stage(graph, a) : reduce_to_bidiagonal(graph, a);
  const Range kept{0, std::min(top, n)};
  if (v.empty()) return find_values<Real<T>>(graph, Problem::bidiagonal, reduction.diagonals, kept);

  const auto spectrum = divide_and_conquer<Real<T>>(graph, Problem::bidiagonal, reduction.diagonals);
  gather_vectors(graph, spectrum.right, spectrum.order, 0, v);
  gather_vectors(graph, spectrum.left, spectrum.order, 0, u.col_block(kept));
  fill(graph, u.col_block({kept.end, u.cols()}), 1, n);
  transform_back(graph, reduction.right, v, kept.size());
  transform_back(graph, reduction.left, u, kept.size());
  return spectrum.values.row_block(kept);
}

#define INSTANTIATE(T)                                                                                      \
  template Region<double> decompose<T>(GraphBuilder&, const Region<T>&, const Region<T>&, const Region<T>&, \
                                       Index);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
