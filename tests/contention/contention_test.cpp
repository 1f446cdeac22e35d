// Every kernel must give the bits of a quiet run while other streams share its multiprocessors. A missing
// fence or barrier can stay hidden on an idle GPU, and from compute-sanitizer too.
#include <cuda_runtime_api.h>

#include <future>

#include "runtime/gpu/gpu.hpp"
#include "tests/contention/kernel_paths.hpp"
#include "tests/contention/neighbours.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/older_gpus.hpp"

namespace eigentile::test {
namespace {

template <class T>
class Contention : public SettingsTest {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU();
    set_cpu_budget(0);
  }
};

using Scalars = testing::Types<float, double, std::complex<float>, std::complex<double>>;
TYPED_TEST_SUITE(Contention, Scalars);

void expect_quiet_bits(const std::vector<KernelPath>& paths, std::size_t threads, int repeats) {
  std::vector<std::size_t> quiet;
  quiet.reserve(paths.size());
  for (const KernelPath& path : paths) quiet.push_back(path.run({}));

  const Neighbours neighbours;
  const auto run_all_from = [&](std::size_t first) {
    for (std::size_t turn = 0; turn < paths.size(); ++turn) {
      const std::size_t k = (first + turn) % paths.size();
      int changed = 0;
      for (int repeat = 0; repeat < repeats; ++repeat)
        changed += paths[k].run({.stream = cudaStreamPerThread}) != quiet[k] ? 1 : 0;
      EXPECT_EQ(changed, 0) << "of " << repeats << " runs of " << paths[k].name;
    }
  };
  const long launches_before = neighbours.launches();
  std::vector<std::future<void>> callers;
  callers.reserve(threads);
  for (std::size_t thread = 0; thread < threads; ++thread)
    callers.push_back(std::async(std::launch::async, run_all_from, thread * paths.size() / threads));
  for (std::future<void>& caller : callers) caller.get();
  EXPECT_GT(neighbours.launches(), launches_before) << "the other streams did no work";
}

TYPED_TEST(Contention, OneThread) { expect_quiet_bits(kernel_paths<TypeParam>(), 1, 12); }

TYPED_TEST(Contention, FourThreads) { expect_quiet_bits(kernel_paths<TypeParam>(), 4, 3); }

TYPED_TEST(Contention, OnOlderGpus) {
  for (const GpuLimits limits : {like_t4(16), like_a100(16)}) {
    policy.most_of_a_gpu = limits;
    expect_quiet_bits(kernel_paths_of_a_small_gpu<TypeParam>(), 2, 6);
  }
}

TYPED_TEST(Contention, WhileStreaming) {
  const std::vector<KernelPath> paths = kernel_paths_by_columns<TypeParam>();
  const std::size_t scratch = (std::size_t{64} << 10) * runtime::start_gpu(0).limits().multiprocessors;
  set_gpu_memory_limit(scratch + 2 * streamed_order * streamed_order * sizeof(TypeParam));
  for (const KernelPath& path : paths) {
    path.run({});
    ASSERT_NE(last_report().reason.find("streaming"), std::string::npos) << path.name;
  }
  expect_quiet_bits(paths, 1, 4);
}

}  // namespace
}  // namespace eigentile::test
