// Results and workspace for one call, from the allocator of PyTorch or CuPy.
#pragma once

#include <deque>
#include <optional>

#include "arrays.hpp"

namespace eigentile::python {

/// It lives on the calling thread, and its functions need the GIL. See `Memory` in eigentile/_core.pyi.
class FrameworkMemory {
 public:
  explicit FrameworkMemory(nb::handle allocator) : allocator_(allocator) {}

  /// Makes the framework's array for a result, and says where it lies.
  Array make_result(const Array& wanted);
  /// The arrays, in the order in which they were made.
  const std::vector<nb::object>& results() const { return results_; }

  /// Null if the GPU is full. The block can be dropped without the GIL, and must be before this object is.
  std::shared_ptr<void> make_workspace(std::size_t bytes);

 private:
  struct Block {
    nb::object memory;
    bool dropped = false;
  };

  nb::handle allocator_;
  std::vector<nb::object> results_;
  std::deque<Block> blocks_;
};

}  // namespace eigentile::python
