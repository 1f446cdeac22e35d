// A copy of some rectangle of a tiled matrix: one allocation, on the host or on a GPU.
#pragma once

#include <algorithm>
#include <memory>
#include <vector>

#include "runtime/data/tile_grid.hpp"
#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

class Replica : public Resident {
 public:
  /// Of the part of one tile that the replica holds. The matrix's lock guards it.
  struct State {
    bool current = false;
    /// The tasks on GPUs that a later access to this memory must follow.
    Ticket write;
    Tickets reads;
  };

  Replica(const TileGrid& grid, std::size_t element_size, Gpu* gpu, Buffer elements, Index ld)
      : Resident{std::move(elements)},
        grid(grid),
        gpu(gpu),
        element_size_(element_size),
        ld_(std::max<Index>(ld, 1)),
        states_(grid.count()) {}

  std::size_t bytes() const { return static_cast<std::size_t>(grid.area().size()) * element_size_; }
  State& state(const TileGrid::Tile& tile) { return states_[grid.number_of(tile)]; }
  bool has_current_tile() const { return std::ranges::any_of(states_, &State::current); }

  detail::Address address(Index row, Index col) const {
    const Index offset = row - grid.area().rows.begin + (col - grid.area().cols.begin) * ld_;
    return {static_cast<std::byte*>(elements.get()) + static_cast<std::size_t>(offset) * element_size_, ld_};
  }
  StridedCopy copy_from(const Replica& source, const Area& area) const {
    return {pitched(area), source.pitched(area), static_cast<std::size_t>(area.rows.size()) * element_size_,
            static_cast<std::size_t>(area.cols.size())};
  }

  const TileGrid grid;
  /// Null for the host.
  Gpu* const gpu;

 private:
  Pitched pitched(const Area& area) const {
    return {address(area.rows.begin, area.cols.begin).data, static_cast<std::size_t>(ld_) * element_size_,
            gpu};
  }

  const std::size_t element_size_;
  const Index ld_;
  std::vector<State> states_;
};

}  // namespace eigentile::runtime
