// The unitary matrix of a reduction, and the back-transformation of vectors by it.
#pragma once

#include "algorithms/graph/builder.hpp"

namespace eigentile::algorithms {

/// Q = Q_dense Q_bulges
template <class T>
struct Reflectors {
  /// Reflector j lies below row j of column j. Q_dense acts on as many last rows as this has.
  Region<T> dense{};
  /// As for kernels::solve_for_block_factor.
  Region<T> taus{};
  /// As for kernels::chase_bulges. Empty after a one-stage reduction.
  Region<T> bulges{};
};

/// z = Q z, for columns of norm one. Q_bulges is applied only to the first `bulge_cols` columns: the others
/// are zero in its rows.
template <class T>
void transform_back(GraphBuilder& graph, const Reflectors<T>& q, const Region<T>& z, Index bulge_cols);

/// The same for the first columns of the identity, and a Q with no bulges.
template <class T>
void form_q(GraphBuilder& graph, const Reflectors<T>& q, const Region<T>& identity);

/// Q^H, of a square reduction in two stages on CPUs. Its tasks follow the chase sweep by sweep.
template <class T>
Region<T> form_adjoint_of_q(GraphBuilder& graph, const Reflectors<T>& q);

/// Applies the sign convention to `vectors`, and the same signs to `partners`, unless those are empty.
template <class T>
void normalize_phases(GraphBuilder& graph, const Region<T>& vectors, const Region<T>& partners = {});

}  // namespace eigentile::algorithms
