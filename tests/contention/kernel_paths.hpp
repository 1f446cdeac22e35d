// Calls that between them run every CUDA kernel, with blocks enough for many multiprocessors. A new kernel
// gets a call here.
#pragma once

#include <eigentile/execution.hpp>
#include <functional>
#include <string>
#include <vector>

namespace eigentile::test {

struct KernelPath {
  std::string name;
  /// Repeats the call on the same input on GPU 0, and returns a hash of the results' bits.
  std::function<std::size_t(const Execution&)> run;
};

template <class T>
std::vector<KernelPath> kernel_paths();

/// For a GPU whose limits are capped, which takes the kernels of smaller and older cards.
template <class T>
std::vector<KernelPath> kernel_paths_of_a_small_gpu();

/// On host data of `streamed_order`. If that must stream, it takes the kernels that several GPUs do.
template <class T>
std::vector<KernelPath> kernel_paths_by_columns();
inline constexpr Index streamed_order = 600;

}  // namespace eigentile::test
