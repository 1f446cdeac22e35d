#include "algorithms/stages/reflectors.hpp"

#include "algorithms/graph/source.hpp"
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

/// Q_dense in wide blocks, which are faster to apply.
template <class T>
class JoinedReflectors {
 public:
  JoinedReflectors(GraphBuilder& graph, const Reflectors<T>& q) : dense_(q.dense) {
    const Index width = std::min(graph.plan().applied_reflectors, dense_.cols());
    blocks_ = split(dense_.cols(), width);
    factors_ = graph.workspace<T>(width, dense_.cols(), {0, width});
    // The tallest leads, so that its scratch memory serves the others.
    graph.stage("join reflectors");
    for (const Range cols : blocks_) {
      graph.submit<codelets::JoinReflectors<T>>(v(cols), q.taus.col_block(cols), t(cols),
                                                scratch<T>(cols.size(), cols.size()));
    }
  }

  /// A block leaves the columns of an identity alone that lie before its own.
  void apply(GraphBuilder& graph, const Region<T>& z, bool is_identity) const {
    for (const Range group : split(z.cols(), graph.plan().resident)) {
      for (const Range cols : reversed(blocks_)) {
        const Range rows{z.rows() - dense_.rows() + cols.begin, z.rows()};
        const Range changed{std::max(group.begin, is_identity ? rows.begin : 0), group.end};
        for (const Range slab : split(changed, graph.plan().vector_slab)) {
          graph.submit<codelets::ApplyReflectors<T>>(kernels::Entries::near_unit, Side::left, Op::none,
                                                     v(cols), t(cols), z.block(rows, slab));
        }
      }
    }
  }

 private:
  Region<T> v(Range cols) const { return dense_.block({cols.begin, dense_.rows()}, cols); }
  Region<T> t(Range cols) const { return factors_.block({0, cols.size()}, cols); }

  Region<T> dense_;
  Region<T> factors_;
  std::vector<Range> blocks_;
};

}  // namespace

template <class T>
void transform_back(GraphBuilder& graph, const Reflectors<T>& q, const Region<T>& z, Index bulge_cols) {
  // First, as that needs no vectors, and so runs beside divide and conquer.
  const JoinedReflectors<T> joined(graph, q);
  if (!q.bulges.empty()) {
    graph.stage("back-transform bulges");
    apply_bulges(graph, q.bulges, z.col_block({0, bulge_cols}));
  }
  graph.stage("back-transform");
  joined.apply(graph, z, false);
}

template <class T>
void form_q(GraphBuilder& graph, const Reflectors<T>& q, const Region<T>& identity) {
  const JoinedReflectors<T> joined(graph, q);
  graph.stage("form Q");
  joined.apply(graph, identity, true);
}

template <class T>
Region<T> form_adjoint_of_q(GraphBuilder& graph, const Reflectors<T>& q) {
  const Index n = q.bulges.rows();
  const Tiling slabs{0, graph.plan().slab};
  const Region<T> dense = graph.workspace<T>(n, n, slabs);
  graph.stage("form Q");
  fill(graph, dense, 1);
  form_q(graph, q, dense);
  const Region<T> result = graph.workspace<T>(n, n, slabs);
  copy(graph, Source<T>{dense}.adjoint(), result);
  for (const Range sweeps : split(q.bulges.cols(), graph.plan().applied_sweeps)) {
    const Range rows{sweeps.begin + 1, n};
    for (const Range slab : split(n, slabs.cols))
      graph.submit<codelets::UndoBulgeReflectors<T>>(q.bulges.block(rows, sweeps), result.block(rows, slab));
  }
  return result;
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
  template void form_q<T>(GraphBuilder&, const Reflectors<T>&, const Region<T>&);                \
  template Region<T> form_adjoint_of_q<T>(GraphBuilder&, const Reflectors<T>&);                  \
  template void normalize_phases<T>(GraphBuilder&, const Region<T>&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
