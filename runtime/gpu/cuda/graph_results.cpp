#include "runtime/gpu/cuda/graph_results.hpp"

#include <atomic>
#include <tuple>
#include <utility>

#include "runtime/gpu/cuda/driver.hpp"

namespace eigentile::runtime {
namespace {

struct Share {
  detail::Buffer memory;
  Share* next = nullptr;
};

std::atomic<Share*> ended = nullptr;

void add_to_ended(void* object) {
  auto* const share = static_cast<Share*>(object);
  share->next = ended.load();
  while (!ended.compare_exchange_weak(share->next, share)) {
  }
}

}  // namespace

void share_with_graph(cudaStream_t stream, detail::Buffer memory) {
  constexpr const char* doing = "giving a result to a CUDA graph";
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  cudaGraph_t graph = nullptr;
  check(cudaStreamGetCaptureInfo(stream, &status, nullptr, &graph), doing);
  auto share = std::make_unique<Share>(Share{std::move(memory)});
  cudaUserObject_t object = nullptr;
  check(cudaUserObjectCreate(&object, share.get(), add_to_ended, 1, cudaUserObjectNoDestructorSync), doing);
  std::ignore = share.release();
  const cudaError_t retained = cudaGraphRetainUserObject(graph, object, 1, 0);
  cudaUserObjectRelease(object, 1);
  check(retained, doing);
}

void drop_results_of_ended_graphs() {
  if (ended.load() == nullptr) return;
  for (Share* share = ended.exchange(nullptr); share != nullptr;) delete std::exchange(share, share->next);
}

}  // namespace eigentile::runtime
