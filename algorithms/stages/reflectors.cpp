#include "algorithms/stages/reflectors.hpp"

#include "codelets/band/apply_bulge_reflectors.hpp"
#include "codelets/elementwise/normalize_phases.hpp"
#include "codelets/householder/apply_reflectors.hpp"
#include "codelets/householder/join_reflectors.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
void apply_bulges(GraphBuilder& graph, const Region<T>& bulges, const Region<T>& z) {
  for (const Range group : split(z.cols(), graph.plan().resident)) {
    for (const Range sweeps : reversed(split(bulges.cols(), graph.plan().applied_sweeps))) {
      const Range rows{sweeps.begin + 1, bulges.rows()};
      for (const Range slab : split(group, graph.plan().vector_slab)) {
        graph.submit<codelets::ApplyBulgeReflectors<T>>(bulges.block(rows, sweeps), z.block(rows, slab));
      }
    }
  }
}

}  // namespace

template <class T>
void transform_back(GraphBuilder& graph, const Reflectors<T>& q, const Region<T>& z, Index bulge_cols) {
  const Index rows = q.dense.rows();
  const Index width = std::min(graph.plan().applied_reflectors, q.dense.cols());
  const std::vector<Range> blocks = reversed(split(q.dense.cols(), width));
  const TiledMatrix<T> factors = graph.workspace<T>(width, q.dense.cols(), {0, width});
  const auto v = [&](Range cols) { return q.dense.block({cols.begin, rows}, cols); };
  const auto t = [&](Range cols) { return factors.block({0, cols.size()}, cols); };

  // First, as these need no vectors, and so run beside divide and conquer. The tallest leads, so that
  // its scratch memory serves the others.
  graph.stage("join reflectors");
  for (const Range cols : reversed(blocks)) {
    graph.submit<codelets::JoinReflectors<T>>(v(cols), q.taus.col_block(cols), t(cols),
                                              scratch<T>(cols.size(), cols.size()));
  }
  if (!q.bulges.empty()) {
    graph.stage("back-transform bulges");
    apply_bulges(graph, q.bulges, z.col_block({0, bulge_cols}));
  }
  graph.stage("back-transform");
  for (const Range group : split(z.cols(), graph.plan().resident)) {
    for (const Range cols : blocks) {
      for (const Range slab : split(group, graph.plan().vector_slab)) {
        graph.submit<codelets::ApplyReflectors<T>>(kernels::Entries::near_unit, Side::left, Op::none, v(cols),
                                                   t(cols),
                                                   z.block({z.rows() - rows + cols.begin, z.rows()}, slab));
      }
    }
  }
}

template <class T>
void normalize_phases(GraphBuilder& graph, const Region<T>& vectors, const Region<T>& partners) {
  for (const Range slab : split(vectors.cols(), graph.plan().slab)) {
    graph.submit<codelets::NormalizePhases<T>>(vectors.col_block(slab),
                                               partners.empty() ? Region<T>() : partners.col_block(slab));
  }
}

#define INSTANTIATE(T)                                                                           \
  template void transform_back<T>(GraphBuilder&, const Reflectors<T>&, const Region<T>&, Index); \
  template void normalize_phases<T>(GraphBuilder&, const Region<T>&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
