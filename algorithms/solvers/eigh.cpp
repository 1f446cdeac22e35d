#include <eigentile/eigh.hpp>

#include "algorithms/graph/checks.hpp"
#include "algorithms/graph/one_task.hpp"
#include "algorithms/stages/band_reduction.hpp"
#include "algorithms/stages/divide_and_conquer.hpp"
#include "codelets/band/tridiagonalize.hpp"
#include "codelets/batch/eigh.hpp"

namespace eigentile::detail {

using namespace algorithms;
using kernels::Problem;

namespace {

template <class T>
Reduction<T> reduce_in_one_stage(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce");
  const Index n = a.rows();
  const Reduction<T> reduction{graph.workspace<double>(n, 2),
                               {a.block({1, n}, {0, n - 1}), graph.workspace<T>(1, n)}};
  graph.submit_critical<codelets::Tridiagonalize<T>>(a, reduction.left.taus, reduction.diagonals);
  return reduction;
}

}  // namespace

template <Scalar T>
Eigh<T, TiledMatrix> eigh(const Input<T>& a, const EighOptions& options, bool with_vectors,
                          const Execution& execution) {
  using R = Real<T>;
  const char* name = with_vectors ? "eigh" : "eigvalsh";
  const InputInfo info = describe(a);
  const Range subset = checked_subset(name, info.rows, info.cols, options.subset);
  const Index n = info.rows;
  const Index count = with_vectors ? subset.size() : 0;
  GraphBuilder graph(name, info.device, shape_of<T>(Solver::eigh, n, n, n * count, info.location), execution);
  const TiledMatrix<T> vectors = graph.result<T>(n, count, {0, graph.plan().slab});
  if (n == 0) return {graph.result<R>(0, 1), vectors};
  const Source<T> source = open(graph, a).adjoint(options.triangle == Triangle::upper);
  if (graph.plan().one_task) {
    const TiledMatrix<R> values = graph.result<R>(subset.size(), 1);
    submit_whole<codelets::batch::Eigh<T>>(graph, source, subset.begin, values, vectors);
    return {values, vectors};
  }

  const bool one_stage = n <= graph.plan().one_stage_order;
  const Index slab = one_stage ? whole : graph.plan().slab;
  const TiledMatrix<T> work = graph.workspace<T>(n, n, {0, slab});
  const Magnitude magnitude = load(graph, source, work, Part::Kind::hermitian, slab);
  const Reduction<T> reduction =
      one_stage ? reduce_in_one_stage(graph, work) : reduce_to_tridiagonal(graph, work);

  Region<double> values;
  if (count == 0) {
    values = find_values<R>(graph, Problem::tridiagonal, reduction.diagonals, subset);
  } else {
    // The result is still unused, and on a GPU there is no memory to waste.
    Region<R> lent;
    if constexpr (!is_complex<T>) {
      if (count == n && graph.data().is_gpu() && !graph.plan().by_columns) lent = vectors;
    }
    const Spectrum<R> spectrum =
        divide_and_conquer<R>(graph, Problem::tridiagonal, reduction.diagonals, lent);
    values = spectrum.values.row_block(subset);
    gather_vectors(graph, spectrum.right, spectrum.order.row_block(subset), vectors);
    transform_back(graph, reduction.left, vectors, count);
  }
  graph.stage("finish");
  normalize_phases(graph, vectors);
  return {deliver_values<R>(graph, values, magnitude), vectors};
}

#define INSTANTIATE(T) \
  template Eigh<T, TiledMatrix> eigh<T>(const Input<T>&, const EighOptions&, bool, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
