#pragma once

#include "algorithms/graph/source.hpp"

namespace eigentile::algorithms {

/// a = q r, with the leading columns of Q that `q` has room for, if any.
template <class T>
void qr(GraphBuilder& graph, const Source<T>& a, const Region<T>& q, const Region<T>& r);

}  // namespace eigentile::algorithms
