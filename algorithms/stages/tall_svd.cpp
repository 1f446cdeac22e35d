#include "algorithms/stages/tall_svd.hpp"

#include "algorithms/graph/source.hpp"
#include "algorithms/stages/band_reduction.hpp"
#include "algorithms/stages/divide_and_conquer.hpp"

namespace eigentile::algorithms {

template <class T>
Region<double> decompose(GraphBuilder& graph, const Region<T>& a, const Region<T>& u, const Region<T>& v) {
  using kernels::Problem;
  const Index n = a.cols();
  if (n == 0) {
    fill(graph, u, 1);
    return graph.workspace<double>(0, 1);
  }
  const Reduction<T> reduction = reduce_to_bidiagonal(graph, a);
  if (v.empty()) return find_values<Real<T>>(graph, Problem::bidiagonal, reduction.diagonals, {0, n});

  const auto spectrum = divide_and_conquer<Real<T>>(graph, Problem::bidiagonal, reduction.diagonals);
  gather_vectors(graph, spectrum.right, spectrum.order, v);
  gather_vectors(graph, spectrum.left, spectrum.order, u.col_block({0, n}));
  fill(graph, u.col_block({n, u.cols()}), 1, n);
  transform_back(graph, reduction.right, v, n);
  transform_back(graph, reduction.left, u, n);
  return spectrum.values;
}

#define INSTANTIATE(T) \
  template Region<double> decompose<T>(GraphBuilder&, const Region<T>&, const Region<T>&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
