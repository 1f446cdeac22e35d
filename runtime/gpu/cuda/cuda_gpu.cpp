#include "runtime/gpu/cuda/cuda_gpu.hpp"

#include "runtime/config/policy.hpp"
#include "runtime/gpu/cuda/copies.hpp"
#include "runtime/gpu/cuda/graph_results.hpp"
#include "runtime/os/thread.hpp"

namespace eigentile::runtime {

CudaGpu::CudaGpu(const GpuInfo& info, CUcontext context)
    : info_(info),
      context_(context),
      limits_(limits_of(info)),
      speed_(nominal_speed(info)),
      pipelines_{Pipeline{ComputeStream(true)}, Pipeline{ComputeStream(false)}},
      stream_pool_(context),
      pool_(*new MemoryPool("memory on GPU " + std::to_string(info.ordinal), device_memory(context),
                            info.memory / 4)),
      pinned_pool_(*new MemoryPool("pinned memory", pinned_memory(context), std::size_t{1} << 20)) {
  // Ending a task must not allocate.
  spare_events_.reserve(events_per_task * (max_tasks_in_flight + 1));
  check(cudaStreamCreateWithFlags(&download_stream_, cudaStreamNonBlocking), "making a stream");
  start_thread("eigentile-gpu", [this] { watch(); }).detach();
}

GpuLimits CudaGpu::limits() const {
  const GpuLimits most = default_policy().most_of_a_gpu;
  return {std::min(limits_.multiprocessors, most.multiprocessors),
          std::min(limits_.shared_memory, most.shared_memory),
          std::min(limits_.compute_capability, most.compute_capability),
          limits_.has_fast_fp64 && most.has_fast_fp64};
}

std::shared_ptr<Fault> CudaGpu::make_fault_word() {
  auto word = std::static_pointer_cast<Fault>(pinned_pool_.allocate(sizeof(Fault)));
  *word = Fault::none;
  return word;
}

bool CudaGpu::is_lost() {
  const ScopedContext current(context_);
  return !is_working(download_stream_);
}

bool CudaGpu::is_pinned(const void* memory) {
  const ScopedContext current(context_);
  cudaPointerAttributes attributes{};
  if (cudaPointerGetAttributes(&attributes, memory) != cudaSuccess) cudaGetLastError();
  return attributes.type == cudaMemoryTypeHost;
}

void CudaGpu::while_current(const std::function<void()>& action) {
  const ScopedContext current(context_);
  action();
}

bool CudaGpu::has_nvlink_to(int peer) {
  const ScopedContext current(context_);
  return are_on_nvlink(ordinal(), peer);
}

void CudaGpu::connect(Gpu& peer) {
  const std::lock_guard lock(connecting_);
  if (std::ranges::count(connected_, &peer) > 0) return;
  const ScopedContext current(context_);
  enable_peer_access(ordinal(), peer.ordinal());
  connected_.push_back(&peer);
}

CallersStream CudaGpu::inspect(Stream stream) {
  const ScopedContext current(context_);
  drop_results_of_ended_graphs();
  if (const auto capture = capture_of(stream)) return {stream, StreamOrder::unknown, capture};
  if (stream == nullptr || stream == cudaStreamLegacy) return {stream, StreamOrder::default_stream};
  unsigned long long id = 0;
  check(cudaStreamGetId(stream, &id), "identifying the caller's stream");
  return {stream, order_of_stream(id)};
}

bool CudaGpu::is_idle(Stream stream) {
  const ScopedContext current(context_);
  return runtime::is_idle(stream);
}

MemorySource CudaGpu::graph_memory(Stream stream) {
  return {[this, stream](std::size_t bytes) {
            const ScopedContext current(context_);
            void* memory = nullptr;
            check(cudaMallocAsync(&memory, bytes, stream), "adding workspace to a CUDA graph");
            return memory;
          },
          [this, stream](void* memory, std::size_t) {
            const ScopedContext current(context_);
            cudaFreeAsync(memory, stream);
          }};
}

void CudaGpu::share_with_graph(Stream stream, const Buffer& memory) {
  const ScopedContext current(context_);
  runtime::share_with_graph(stream, memory);
}

double CudaGpu::backlog_seconds() {
  const std::lock_guard lock(mutex_);
  return std::max(0.0, remaining_seconds());
}

void CudaGpu::wait(int stream, std::uint64_t number) {
  std::unique_lock lock(mutex_);
  wait_for_watcher(lock, [&] { return pipelines_[stream].ended >= number; });
}

void CudaGpu::drain() {
  for (int stream = 0; stream < stream_count; ++stream) {
    std::unique_lock lock(mutex_);
    const std::uint64_t last = pipelines_[stream].queued;
    lock.unlock();
    wait(stream, last);
  }
}

void CudaGpu::copy_now(const StridedCopy& copy) {
  const ScopedContext current(context_);
  copy_async(copy, download_stream_);
  check(cudaStreamSynchronize(download_stream_), "copying a tile");
}

void CudaGpu::copy_after(Stream stream, void* target, const void* source, std::size_t bytes) {
  const ScopedContext current(context_);
  copy_async({{target, bytes}, {const_cast<void*>(source), bytes}, bytes, 1}, stream);
  check(cudaStreamSynchronize(stream), "copying a matrix");
}

Gpu& make_cuda_gpu(const GpuInfo& info) {
  CUcontext context = retain_primary_context(info.ordinal);
  const ScopedContext current(context);
  return *new CudaGpu(info, context);
}

}  // namespace eigentile::runtime
