#include "tests/support/simulated_cuda.hpp"

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <array>
#include <condition_variable>
#include <cstdio>
#include <cstring>
#include <deque>
#include <future>
#include <map>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/gpu/cuda/architectures.hpp"

using Clock = std::chrono::steady_clock;

namespace {

/// The devices of this thread's contexts.
thread_local std::array<int, 8> context_stack{};
thread_local std::size_t context_depth = 0;
int current_device() { return context_stack.at(context_depth); }

}  // namespace

/// Its kernels in the order of their launches, which respects all edges.
struct CUgraph_st {
  std::vector<std::function<void()>> kernels;
  std::vector<void*> allocations;
  std::vector<CUstream_st*> streams;
  std::vector<std::shared_ptr<void>> user_objects{};
};

struct CUuserObject_st {
  std::shared_ptr<void> data;
};

struct CUstream_st {
  const int device = current_device();
  std::atomic<CUgraph_st*> capture = nullptr;
  std::atomic<bool> is_destroyed = false;
  std::mutex mutex;
  std::condition_variable filled;
  std::deque<std::function<void()>> work;
  std::atomic<int> unfinished = 0;

  CUstream_st() {
    std::thread([this] {
      for (std::unique_lock lock(mutex);; lock.lock()) {
        filled.wait(lock, [&] { return !work.empty(); });
        const std::function<void()> next = std::move(work.front());
        work.pop_front();
        lock.unlock();
        next();
        --unfinished;
      }
    }).detach();
  }
};

/// Holds its latest record, which is what a wait captures.
struct CUevent_st {
  const int device = current_device();
  std::shared_future<Clock::time_point> reached{};
  CUgraph_st* capture = nullptr;
};

namespace eigentile::test::simulated {

std::atomic<int> calls_until_failure = 0;
std::atomic<int> allocations_left = -1;
std::atomic<bool> context_is_lost = false;
std::atomic<bool> graph_is_being_captured = false;
std::atomic<std::size_t> bytes_uploaded = 0;
std::atomic<std::size_t> bytes_downloaded = 0;
std::atomic<std::size_t> bytes_between_gpus = 0;
std::atomic<bool> has_peer_access = true;
std::atomic<std::size_t> device_bytes = std::size_t{1} << 30;
std::array<std::atomic<bool>, device_count> has_context{};
std::array<std::atomic<int>, device_count> compute_capabilities{};

namespace {

struct Allocation {
  std::size_t bytes;
  cudaMemoryType type;
  int device;
};
struct Memory {
  std::mutex mutex;
  std::map<const char*, Allocation, std::greater<>> allocations;
};
Memory& memory = *new Memory;

thread_local cudaError_t last_error = cudaSuccess;
thread_local cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;

void require_no_capture() {
  require(!graph_is_being_captured || capture_mode == cudaStreamCaptureModeRelaxed,
          "a call spoils the capture of a graph");
}

int compute_capability(int device) {
  if (compute_capabilities.at(device) != 0) return compute_capabilities.at(device);
  int capability = 50;
  while (runtime::why_no_code_for(capability)) ++capability;
  return capability;
}

/// Returns the count before. Two threads must not take it below zero between them.
int count_down(std::atomic<int>& count) {
  int before = count;
  while (before > 0 && !count.compare_exchange_weak(before, before - 1)) {
  }
  return before;
}

cudaError_t attempt(const auto& action) {
  if (context_is_lost) return last_error = cudaErrorIllegalAddress;
  if (count_down(calls_until_failure) == 1) return last_error = cudaErrorUnknown;
  action();
  return cudaSuccess;
}

Allocation allocation_of(const void* pointer) {
  const auto* address = static_cast<const char*>(pointer);
  const std::lock_guard lock(memory.mutex);
  const auto below = memory.allocations.lower_bound(address);
  const bool inside = below != memory.allocations.end() && address < below->first + below->second.bytes;
  return inside ? below->second : Allocation{0, cudaMemoryTypeUnregistered, 0};
}

/// -1 for the host.
int owner_of(const void* pointer) {
  const Allocation allocation = allocation_of(pointer);
  return allocation.type == cudaMemoryTypeDevice ? allocation.device : -1;
}

std::size_t bytes_free() {
  std::size_t used = 0;
  const std::lock_guard lock(memory.mutex);
  for (const auto& [address, each] : memory.allocations)
    used += each.type == cudaMemoryTypeDevice && each.device == current_device() ? each.bytes : 0;
  return device_bytes - std::min(used, device_bytes.load());
}

cudaError_t allocate(void** pointer, std::size_t bytes, cudaMemoryType type) {
  require_no_capture();
  if (allocations_left == 0 || (type == cudaMemoryTypeDevice && bytes > bytes_free()))
    return last_error = cudaErrorMemoryAllocation;
  return attempt([&] {
    count_down(allocations_left);
    // All ones is NaN, which shows in whatever reads a tile too soon.
    *pointer = std::memset(new char[bytes], 0xff, bytes);
    const std::lock_guard lock(memory.mutex);
    memory.allocations[static_cast<char*>(*pointer)] = {bytes, type, current_device()};
  });
}

/// Reads its source as late as CUDA may: even pageable memory is not copied during the call.
cudaError_t copy(cudaPitchedPtr target, cudaPitchedPtr source, cudaExtent extent, cudaStream_t stream) {
  const bool from_gpu = owner_of(source.ptr) >= 0;
  auto& counter =
      !from_gpu ? bytes_uploaded : (owner_of(target.ptr) >= 0 ? bytes_between_gpus : bytes_downloaded);
  return attempt([&] {
    launch(stream, [=, &counter] {
      for (std::size_t k = 0; k < extent.height; ++k) {
        std::memcpy(static_cast<char*>(target.ptr) + k * target.pitch,
                    static_cast<const char*>(source.ptr) + k * source.pitch, extent.width);
      }
      counter += extent.width * extent.height;
    });
  });
}

std::shared_future<Clock::time_point> mark(Stream stream) {
  const auto promise = std::make_shared<std::promise<Clock::time_point>>();
  std::shared_future<Clock::time_point> reached = promise->get_future();
  launch(stream, [promise] { promise->set_value(Clock::now()); });
  return reached;
}

CUstream_st& queue_of(Stream stream) {
  require(stream == nullptr || stream->device == current_device(), "a stream is used under another device");
  require(stream == nullptr || !stream->is_destroyed, "a stream is used after it was destroyed");
  static auto* const default_stream = new CUstream_st;
  return stream != nullptr ? *stream : *default_stream;
}

}  // namespace

void require(bool condition, const char* rule) {
  if (condition) return;
  std::fprintf(stderr, "simulated CUDA: %s\n", rule);
  std::abort();
}

void launch(Stream stream, std::function<void()> kernel) {
  CUstream_st& queue = queue_of(stream);
  if (CUgraph_st* graph = queue.capture) return graph->kernels.push_back(std::move(kernel));
  const std::lock_guard lock(queue.mutex);
  ++queue.unfinished;
  queue.work.push_back(std::move(kernel));
  queue.filled.notify_one();
}

bool is_on_current_device(const void* memory) { return owner_of(memory) == current_device(); }

std::size_t live_allocations() {
  const std::lock_guard lock(memory.mutex);
  return memory.allocations.size();
}

}  // namespace eigentile::test::simulated

using namespace eigentile::test::simulated;

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeDevice);
}
cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return allocate(pointer, bytes, cudaMemoryTypeHost);
}
cudaError_t cudaFree(void* pointer) {
  require_no_capture();
  const std::lock_guard lock(memory.mutex);
  memory.allocations.erase(static_cast<char*>(pointer));
  delete[] static_cast<char*>(pointer);
  return cudaSuccess;
}
cudaError_t cudaFreeHost(void* pointer) { return cudaFree(pointer); }
cudaError_t cudaMemGetInfo(size_t* free, size_t* total) {
  return attempt([&] {
    *free = bytes_free();
    *total = device_bytes;
  });
}
cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  attributes->type = allocation_of(pointer).type;
  return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void* target, size_t target_pitch, const void* source, size_t source_pitch,
                              size_t bytes, size_t count, cudaMemcpyKind, cudaStream_t stream) {
  for (const int owner : {owner_of(target), owner_of(source)})
    require(owner < 0 || owner == current_device(), "a plain copy touches another device's memory");
  return copy({target, target_pitch, 0, 0}, {const_cast<void*>(source), source_pitch, 0, 0},
              {bytes, count, 1}, stream);
}
cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* peers, cudaStream_t stream) {
  require(owner_of(peers->dstPtr.ptr) == peers->dstDevice && owner_of(peers->srcPtr.ptr) == peers->srcDevice,
          "a peer copy names the wrong devices");
  return copy(peers->dstPtr, peers->srcPtr, peers->extent, stream);
}
cudaError_t cudaMemcpyPeerAsync(void* target, int target_device, const void* source, int source_device,
                                size_t bytes, cudaStream_t stream) {
  const cudaMemcpy3DPeerParms peers{nullptr,
                                    {},
                                    {const_cast<void*>(source), bytes, 0, 0},
                                    source_device,
                                    nullptr,
                                    {},
                                    {target, bytes, 0, 0},
                                    target_device,
                                    {bytes, 1, 1}};
  return cudaMemcpy3DPeerAsync(&peers, stream);
}
cudaError_t cudaMemcpyAsync(void* target, const void* source, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(target, bytes, source, bytes, bytes, 1, kind, stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  *stream = new CUstream_st;
  return cudaSuccess;
}
cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int) {
  return cudaStreamCreateWithFlags(stream, flags);
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  stream->is_destroyed = true;
  return cudaSuccess;
}
cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  *id = reinterpret_cast<std::uintptr_t>(&queue_of(stream));
  return cudaSuccess;
}
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void* argument) {
  launch(stream, [=] { function(argument); });
  return cudaSuccess;
}
cudaError_t cudaMemsetAsync(void* target, int value, size_t bytes, cudaStream_t stream) {
  return attempt([&] { launch(stream, [=] { std::memset(target, value, bytes); }); });
}
cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  require_no_capture();
  require(queue_of(stream).capture == nullptr, "a stream is waited for while it is being captured");
  mark(stream).wait();
  return context_is_lost ? last_error = cudaErrorIllegalAddress : cudaSuccess;
}
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned) {
  CUstream_st& queue = queue_of(stream);
  require(queue.capture == nullptr || queue.capture == event->capture, "a capture waits for work outside it");
  if (event->capture != nullptr) {
    if (queue.capture.exchange(event->capture) == nullptr) event->capture->streams.push_back(&queue);
    return cudaSuccess;
  }
  return attempt([&] { launch(stream, [reached = event->reached] { reached.wait(); }); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return attempt([&] { *event = new CUevent_st; });
}
cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) { return cudaEventCreate(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  require(event->device == current_device(), "an event is recorded under another device");
  event->capture = queue_of(stream).capture;
  return event->capture != nullptr ? cudaSuccess : attempt([&] { event->reached = mark(stream); });
}
cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}
cudaError_t cudaEventQuery(cudaEvent_t event) {
  require_no_capture();
  require(event->capture == nullptr, "an event of a capture is queried");
  if (event->reached.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return cudaErrorNotReady;
  return attempt([] {});
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t end) {
  *milliseconds = std::chrono::duration<float, std::milli>(end->reached.get() - start->reached.get()).count();
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode) {
  stream->capture = new CUgraph_st{{}, {}, {stream}};
  graph_is_being_captured = true;
  return cudaSuccess;
}
cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  *graph = stream->capture;
  for (CUstream_st* each : (*graph)->streams) each->capture = nullptr;
  graph_is_being_captured = false;
  return cudaSuccess;
}
#if CUDART_VERSION >= 13000
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t**,
                                     const cudaGraphEdgeData**, size_t*) {
#else
cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph, const cudaGraphNode_t**,
                                     size_t*) {
#endif
  CUgraph_st* const capture = queue_of(stream).capture;
  if (id != nullptr) *id = reinterpret_cast<std::uintptr_t>(capture);
  if (graph != nullptr) *graph = capture;
  *status = capture != nullptr ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}
cudaError_t cudaUserObjectCreate(cudaUserObject_t* object, void* data, cudaHostFn_t destroy, unsigned,
                                 unsigned) {
  *object = new CUuserObject_st{{data, destroy}};
  return cudaSuccess;
}
cudaError_t cudaGraphRetainUserObject(cudaGraph_t graph, cudaUserObject_t object, unsigned, unsigned) {
  graph->user_objects.push_back(object->data);
  return cudaSuccess;
}
cudaError_t cudaUserObjectRelease(cudaUserObject_t object, unsigned) {
  delete object;
  return cudaSuccess;
}
cudaError_t cudaMallocAsync(void** pointer, size_t bytes, cudaStream_t stream) {
  const cudaError_t status = cudaMalloc(pointer, bytes);
  if (status == cudaSuccess) stream->capture.load()->allocations.push_back(*pointer);
  return status;
}
cudaError_t cudaFreeAsync(void*, cudaStream_t stream) {
  require(queue_of(stream).capture != nullptr, "a graph's memory is freed outside it");
  return cudaSuccess;
}
cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long) {
  *executable = reinterpret_cast<cudaGraphExec_t>(graph);
  return cudaSuccess;
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  for (const auto& kernel : reinterpret_cast<cudaGraph_t>(executable)->kernels) launch(stream, kernel);
  return cudaSuccess;
}
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t) { return cudaSuccess; }
/// The graph itself stays, so that its address is never another's id.
cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  for (void* allocation : graph->allocations) cudaFree(allocation);
  graph->kernels.clear();
  graph->user_objects.clear();
  return cudaSuccess;
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  std::swap(capture_mode, *mode);
  return cudaSuccess;
}

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
const char* cudaGetErrorString(cudaError_t) { return "a simulated failure"; }

cudaError_t cudaDriverGetVersion(int* version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceCount(int* count) {
  *count = device_count;
  return cudaSuccess;
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  std::strcpy(properties->name, "simulated GPU");
  properties->totalGlobalMem = device_bytes;
  properties->multiProcessorCount = 100;
  properties->major = compute_capability(device) / 10;
  properties->minor = compute_capability(device) % 10;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr name, int device) {
  switch (name) {
    // Up to 8.0 a multiprocessor has half the lanes, and the speed is not to depend on the build.
    case cudaDevAttrClockRate: *value = compute_capability(device) <= 80 ? 4'000'000 : 2'000'000; break;
    case cudaDevAttrMemoryClockRate: *value = 2'000'000; break;
    case cudaDevAttrSingleToDoublePrecisionPerfRatio: *value = 2; break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin: *value = 227 << 10; break;
    default: *value = 4096;
  }
  return cudaSuccess;
}
cudaError_t cudaDeviceCanAccessPeer(int* possible, int, int) {
  *possible = has_peer_access ? 1 : 0;
  return cudaSuccess;
}
cudaError_t cudaDeviceGetP2PAttribute(int* value, cudaDeviceP2PAttr, int, int) {
  *value = has_peer_access ? 1 : 0;
  return cudaSuccess;
}
cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned) {
  require(has_peer_access && peer != current_device(), "peer access is enabled where there is none");
  return cudaSuccess;
}
cudaError_t cudaDeviceGetStreamPriorityRange(int*, int*) { return cudaSuccess; }
cudaError_t cudaDeviceGetPCIBusId(char*, int, int) { return cudaSuccess; }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return CUDA_SUCCESS;
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  has_context.at(device) = true;
  *context = reinterpret_cast<CUcontext>(&has_context.at(device));
  return CUDA_SUCCESS;
}
CUresult cuStreamQuery(CUstream stream) {
  require(queue_of(stream).capture == nullptr, "a stream is queried while it is being captured");
  if (context_is_lost) return CUDA_ERROR_ILLEGAL_ADDRESS;
  return queue_of(stream).unfinished == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}
CUresult cuEventQuery(CUevent event) { return static_cast<CUresult>(cudaEventQuery(event)); }
CUresult cuCtxPushCurrent(CUcontext context) {
  context_stack.at(++context_depth) =
      static_cast<int>(reinterpret_cast<std::atomic<bool>*>(context) - has_context.data());
  return CUDA_SUCCESS;
}
CUresult cuCtxPopCurrent(CUcontext*) {
  --context_depth;
  return CUDA_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t*) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t, cudaStream_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetWorkspace(cublasHandle_t, void*, size_t) { return CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) { return CUBLAS_STATUS_SUCCESS; }
const char* cublasGetStatusString(cublasStatus_t) { return ""; }
cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t*) { return CUSOLVER_STATUS_SUCCESS; }
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t, cudaStream_t) { return CUSOLVER_STATUS_SUCCESS; }
