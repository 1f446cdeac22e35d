// A host's GPU allocator, in whose calls a test can act.
#pragma once

#include <cuda_runtime_api.h>

#include <eigentile/memory.hpp>
#include <functional>

namespace eigentile::test {

struct HookedAllocator final : GpuAllocator {
  void* allocate(int /*gpu*/, std::size_t bytes) override {
    before_allocating();
    void* memory = nullptr;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
  }
  void deallocate(int /*gpu*/, void* memory, std::size_t /*bytes*/) noexcept override {
    before_freeing();
    cudaFree(memory);
  }

  std::function<void()> before_allocating = [] {};
  std::function<void()> before_freeing = [] {};
};

}  // namespace eigentile::test
