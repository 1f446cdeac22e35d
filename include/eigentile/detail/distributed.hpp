// The library's side of distributed matrices, for eigentile/mpi.hpp and the bindings. Not part of the API.
// All ranks make each call.
#pragma once

#include <eigentile/detail/array.hpp>

namespace eigentile::detail {

using RanksPtr = std::shared_ptr<runtime::Ranks>;

/// ScaLAPACK's layout, as one rank sees it.
struct BlockCyclic {
  Index rows = 0;
  Index cols = 0;
  Tiling block{1, 1};
  /// The process grid, the place in it of the first block, and this rank's place, or -1 if it has none.
  Tiling grid{1, 1};
  Tiling first{};
  Tiling place{};
};

int rank_in(const RanksPtr& ranks);
int size_of(const RanksPtr& ranks);
std::size_t bytes_sent_by(const RanksPtr& ranks);

/// With a tiling of zeros, the columns are cut as the solvers cut them.
Block make_distributed(const RanksPtr& ranks, Layout layout);
/// Distributed as `like` is, or else on its device.
Block make_like(const Array& like, Tiling tiling);

/// `local` is this rank's part, on the host. It may have more rows and columns.
Block from_block_cyclic(const RanksPtr& ranks, const Array& local, const BlockCyclic& layout, Tiling tiling);
void to_block_cyclic(const Array& a, const Array& local, const BlockCyclic& layout);

/// Only the root's `whole` is read, and unless they `take_its_type`, the type of the others'.
std::pair<Type, Block> scatter(const RanksPtr& ranks, Array whole, int root, Tiling tiling,
                               bool take_its_type);
/// It is empty on the other ranks.
Array gather(const Array& a, int root);

}  // namespace eigentile::detail
