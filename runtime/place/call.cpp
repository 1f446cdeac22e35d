#include "runtime/place/call.hpp"

#include <eigentile/error.hpp>

#include "runtime/config/policy.hpp"
#include "runtime/cores/inside_task.hpp"
#include "runtime/gpu/allocation.hpp"
#include "runtime/gpu/gpu_choice.hpp"

namespace eigentile::runtime {
namespace {

/// Several GPUs need the host to move tiles between them, and a host's allocator must not get memory back
/// before the work on it has ended.
bool can_do_without_the_host(const GpuSetting& gpus) {
  return default_policy().uses_callers_stream && !host_allocates_gpu_memory() &&
         (!gpus.names_gpus() || allowed_gpus(gpus).gpus.size() == 1);
}

}  // namespace

Call::Call(Device data, const Execution& execution, Completion wanted)
    : data_(data),
      execution_(execution),
      completion_(wanted == Completion::future ? wanted : Completion::on_return) {
  if (DrivingGpu::on_this_thread())
    throw InvalidArgument("an operation cannot be started from a codelet on a GPU, or from a GPU allocator");
  if (!data.is_gpu()) return;
  const GpuSetting gpus = current_settings().gpus;
  gpu_ = &gpu_for_device_data(gpus, data.ordinal());
  stream_ = gpu_->inspect(execution.stream);
  if (stream_.capture != 0 && wanted != Completion::in_stream_order) {
    throw InvalidArgument(
        wanted == Completion::future
            ? "a CUDA graph cannot capture an Operation, or a call that takes or gives a TiledMatrix"
            : "a CUDA graph cannot capture a call that gives statuses or a rank on the host");
  }
  if (stream_.capture != 0 ||
      (wanted == Completion::in_stream_order && !execution.wait && can_do_without_the_host(gpus)))
    completion_ = Completion::in_stream_order;
}

Buffer Call::allocate_result(Index rows, Index cols, std::size_t element_size) const {
  Buffer memory = allocate_matrix(data_, rows, cols, element_size, stream_.order);
  if (memory && stream_.capture != 0) gpu_->share_with_graph(stream_.handle, memory);
  return memory;
}

Buffer Call::allocate_workspace(Index rows, Index cols, std::size_t element_size) const {
  const std::size_t bytes = matrix_bytes(rows, cols, element_size);
  if (gpu_ == nullptr || bytes == 0 || (!execution_.workspace && stream_.capture == 0))
    return allocate_result(rows, cols, element_size);
  if (!execution_.workspace) return reserve_from(*gpu_, gpu_->graph_memory(stream_.handle), bytes);
  const auto block = std::make_shared<Buffer>();
  return reserve_from(*gpu_,
                      {[&](std::size_t size) { return (*block = execution_.workspace(size)).get(); },
                       [block](void*, std::size_t) { block->reset(); }},
                      bytes);
}

bool Call::frees_workspace_in_stream_order() const {
  return execution_.workspace || stream_.capture != 0 || !host_allocates_gpu_memory();
}

}  // namespace eigentile::runtime
