// Address space for a whole matrix, of which a process holds only the pages that it writes. Tasks can then
// take any rectangle as one block, though most of the matrix is elsewhere.
#pragma once

#include <cstddef>
#include <eigentile/detail/buffer.hpp>

namespace eigentile::runtime {

std::size_t page_bytes();

/// Reads as zeros. Throws OutOfMemory.
detail::Buffer reserve_sparse(std::size_t bytes);

/// Gives back the pages that lie wholly between the two addresses.
void release_pages(void* begin, void* end);

}  // namespace eigentile::runtime
