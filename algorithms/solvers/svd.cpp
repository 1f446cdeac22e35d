#include "algorithms/solvers/svd.hpp"

#include <eigentile/svd.hpp>

#include "algorithms/graph/one_task.hpp"
#include "algorithms/stages/band_reduction.hpp"
#include "algorithms/stages/divide_and_conquer.hpp"
#include "algorithms/stages/tiled_qr.hpp"
#include "codelets/batch/svd.hpp"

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

namespace {

struct ScaledValues {
  Region<double> values;
  Magnitude magnitude;
};

template <class T>
ScaledValues decompose_tall(GraphBuilder& graph, const Source<T>& source, const Region<T>& u,
                            const Region<T>& v) {
  const Index m = source.rows();
  const Index n = source.cols();
  if (static_cast<double>(m) <= svd_qr_first_ratio * static_cast<double>(n)) {
    const Region<T> work = graph.workspace<T>(m, n, two_sided_tiling(graph));
    const Magnitude magnitude = load(graph, source, work);
    return {decompose(graph, work, u, v), magnitude};
  }
  const TiledQr<T> qr(graph, source);
  const Region<T> r = graph.workspace<T>(n, n, two_sided_tiling(graph));
  qr.copy_r(graph, r);
  if (u.empty()) return {decompose(graph, r, u, v), qr.magnitude()};
  fill(graph, u, 1);
  const Region<double> values = decompose(graph, r, u.block({0, n}, {0, n}), v);
  graph.stage("apply Q");
  qr.apply(graph, Side::left, Op::none, u);
  return {values, qr.magnitude()};
}

}  // namespace
}  // namespace eigentile::algorithms

namespace eigentile::detail {

using namespace algorithms;

template <Scalar T>
Svd<T, TiledMatrix> svd(const Input<T>& a, std::optional<SvdMode> vectors, const Execution& execution) {
  const auto [m, n, device, location] = describe(a);
  const bool wide = m < n;
  const Index k = std::min(m, n);
  const auto count_for = [&](Index order) { return !vectors ? 0 : (*vectors == SvdMode::full ? order : k); };
  Shape shape = shape_of<T>(Solver::svd, std::max(m, n), k, m * count_for(m) + n * count_for(n), location);
  shape.transposed = wide;
  // For the sign convention.
  shape.whole_columns = vectors.has_value();
  GraphBuilder graph(vectors ? "svd" : "svdvals", device, shape, execution);
  const TiledMatrix<T> u = graph.result<T>(m, count_for(m), graph.slabs());
  const TiledMatrix<T> vh = graph.result<T>(count_for(n), n, graph.slabs());
  if (graph.plan().one_task) {
    const TiledMatrix<Real<T>> s = graph.result<Real<T>>(k, 1);
    submit_whole<codelets::batch::Svd<T>>(graph, open(graph, a), u, s, vh);
    return {u, s, vh};
  }

  const TiledMatrix<T> v = graph.workspace<T>(n, count_for(n), graph.slabs());
  const auto [values, magnitude] =
      decompose_tall<T>(graph, open(graph, a).adjoint(wide), wide ? v : u, wide ? u : v);
  graph.stage("finish");
  if (vectors) {
    normalize_phases(graph, u.col_block({0, k}), v.col_block({0, k}));
    normalize_phases(graph, u.col_block({k, u.cols()}));
    normalize_phases(graph, v.col_block({k, v.cols()}));
    copy(graph, Source<T>{v}.adjoint(), vh);
  }
  return {u, deliver_values<Real<T>>(graph, values, magnitude), vh};
}

}  // namespace eigentile::detail

namespace eigentile {

#define INSTANTIATE(T)                                                                                \
  template Region<double> algorithms::decompose<T>(GraphBuilder&, const Region<T>&, const Region<T>&, \
                                                   const Region<T>&);                                 \
  template Svd<T, TiledMatrix> detail::svd<T>(const Input<T>&, std::optional<SvdMode>, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile
