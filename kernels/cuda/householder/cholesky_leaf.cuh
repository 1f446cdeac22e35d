#pragma once

#include "kernels/cuda/exchange.cuh"

namespace eigentile::kernels {

/// Each takes one round.
inline constexpr unsigned most_cholesky_passes = 2;

/// How the blocks of a leaf's kernel reach each other, and the kernel after it.
template <class T>
struct Exchange {
  TaggedValue<T>* slots = nullptr;
  unsigned rounds_used = 0;
  /// Cholesky QR says that it has succeeded by storing the last of its rounds here.
  unsigned* factored = nullptr;
};

/// How many slots try_cholesky_leaf needs; none if it is not worth trying.
template <class T>
Index cholesky_leaf_slots(Index rows, GpuLimits limits);

/// Does what `Leaves::factor` does, or leaves everything as it was.
template <class T>
void try_cholesky_leaf(const CudaContext& context, Tile<T> panel, Tile<T> r, Tile<T> t,
                       Exchange<Native<T>> exchange);

}  // namespace eigentile::kernels
