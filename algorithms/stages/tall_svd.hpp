#pragma once

#include "algorithms/graph/builder.hpp"

namespace eigentile::algorithms {

/// The tiling that `decompose` wants of its matrix, which is updated by columns and by rows in turn.
inline Tiling two_sided_tiling(const GraphBuilder& graph) { return {graph.plan().slab, graph.plan().slab}; }

/// a = u diag(values) v^H for a scaled matrix that is at least as tall as wide, which is overwritten.
/// It gives the `top` largest values, with a column of u and of v for each. If those are all, u may be square
/// instead. With both empty, only the values are computed.
template <class T>
Region<double> decompose(GraphBuilder& graph, const Region<T>& a, const Region<T>& u, const Region<T>& v,
                         Index top = whole);

}  // namespace eigentile::algorithms
