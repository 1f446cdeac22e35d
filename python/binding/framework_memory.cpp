#include "framework_memory.hpp"

#include <nanobind/stl/vector.h>

#include <cstdint>
#include <eigentile/error.hpp>

namespace eigentile::python {
namespace {

void* address_of(nb::handle number) {
  return reinterpret_cast<void*>(nb::cast<std::uintptr_t>(number));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

Array FrameworkMemory::make_result(const Array& wanted) {
  const nb::object made = allocator_.attr("result")(*layout_to_python(wanted));
  if (made.is_none()) {
    const Index entries = detail::checked_product(Layout(wanted).shape);
    throw OutOfMemory("the framework's allocator has no room for a result of " +
                      std::to_string(static_cast<std::size_t>(entries) * bytes_of(wanted.type)) + " bytes");
  }
  results_.emplace_back(made[0]);
  return placed(wanted, address_of(made[1]), nb::cast<std::vector<Index>>(made[2]));
}

std::shared_ptr<void> FrameworkMemory::make_workspace(std::size_t bytes) {
  for (Block& block : blocks_) {
    if (block.dropped) block.memory.reset();
  }
  const nb::object made = allocator_.attr("workspace")(bytes);
  if (made.is_none()) return nullptr;
  Block& block = blocks_.emplace_back(Block{made[0]});
  return {address_of(made[1]), [&block](void*) { block.dropped = true; }};
}

}  // namespace eigentile::python
