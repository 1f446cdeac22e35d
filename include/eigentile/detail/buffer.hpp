// Untyped memory behind Matrix. Not part of the API.
#pragma once

#include <cstddef>
#include <eigentile/device.hpp>
#include <eigentile/scalar.hpp>
#include <memory>

namespace eigentile::detail {

using Buffer = std::shared_ptr<void>;

/// On a GPU, for use in the order of `stream`.
Buffer allocate(Device device, Index rows, Index cols, std::size_t element_size, Stream stream = nullptr);
/// Ordered after `stream`, and complete on return.
void copy_bytes(void* target, Device target_device, const void* source, Device source_device,
                std::size_t bytes, Stream stream = nullptr);

}  // namespace eigentile::detail
