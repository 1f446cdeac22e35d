// A CUDA graph writes the results of a captured call in every replay, even those that the caller has dropped.
// So it shares in owning them.
#pragma once

#include <cuda_runtime_api.h>

#include <eigentile/detail/buffer.hpp>

namespace eigentile::runtime {

/// Keeps the memory until the graph that `stream` is capturing is destroyed, with all its instances.
void share_with_graph(cudaStream_t stream, detail::Buffer memory);

/// CUDA tells of a graph's end on a thread that must not call it, so the memory waits for this.
void drop_results_of_ended_graphs();

}  // namespace eigentile::runtime
