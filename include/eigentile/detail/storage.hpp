// The untyped side of TiledMatrix. Not part of the API.
#pragma once

#include <eigentile/detail/buffer.hpp>
#include <eigentile/execution.hpp>
#include <memory>

namespace eigentile::runtime {
class Storage;
}

namespace eigentile::detail {

using StoragePtr = std::shared_ptr<runtime::Storage>;

struct Layout {
  Index rows = 0;
  Index cols = 0;
  std::size_t element_size = 0;
  Tiling tiling;
  Device device;
};

/// A rectangle of a tiled matrix. An empty one needs no storage.
struct Block {
  StoragePtr storage;
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;

  Block block(Range row_range, Range col_range) const;
};

Block make_storage(const Layout& layout);
/// Tiles over existing elements, with columns `ld` apart.
Block wrap_storage(const Layout& layout, Buffer elements, Index ld);
const Layout& layout_of(const runtime::Storage& storage);
/// Waits for the operations that write the matrix, and throws their error.
void wait_for_writers(runtime::Storage& storage);
/// Waits likewise, and brings the elements to the matrix's device.
Buffer fetch(runtime::Storage& storage);

}  // namespace eigentile::detail
