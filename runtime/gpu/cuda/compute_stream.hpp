// One of the two streams that the inline and StarPU executors share on a GPU, with its library handles, its
// scratch memory, and a stream for the copies that feed it.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "runtime/gpu/cuda/driver.hpp"
#include "runtime/gpu/cuda/libraries.hpp"
#include "runtime/gpu/gpu.hpp"

namespace eigentile::runtime {

/// Used with the GPU's context current, by one thread at a time.
class ComputeStream {
 public:
  explicit ComputeStream(bool high_priority);

  cudaStream_t stream() const { return stream_; }
  cudaStream_t copy_stream() const { return copy_stream_; }
  cublasContext* cublas() { return libraries_.cublas(stream_); }
  cusolverDnContext* cusolver() { return libraries_.cusolver(stream_); }

  /// Tasks on a stream run in turn, so each may reuse the scratch memory of the one before.
  void begin_task() noexcept;
  void* allocate_scratch(const GpuQueue& queue, std::size_t bytes);
  /// Lets go of what a task that has ended held. Any thread may call this.
  void release(std::vector<Buffer>& held);

 private:
  struct Arena {
    /// Lives only while a task in flight holds it.
    std::weak_ptr<void> memory;
    std::size_t size = 0;
    /// By the task that is being queued.
    std::size_t used = 0;
  };

  /// First, so that no stream is made if cuBLAS does not start.
  Libraries libraries_;
  cudaStream_t stream_;
  cudaStream_t copy_stream_;
  std::vector<Arena> arenas_;
  std::mutex releasing_;
};

}  // namespace eigentile::runtime
