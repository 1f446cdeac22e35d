// Which of the simulated GPUs host data goes to, if any.
#include "runtime/gpu/gpu_choice.hpp"

#include <eigentile/error.hpp>

#include "runtime/gpu/cuda/architectures.hpp"
#include "tests/runtime/alone/fixture.hpp"
#include "tests/support/process.hpp"
#include "tests/support/simulated_cuda.hpp"

namespace eigentile::test {
namespace {

using runtime::has_code_for;

void with_cold_gpus(const std::function<void()>& body) {
  in_fresh_process([&] {
    set_ledger("off");
    set_cache_directory("");
    set_cpu_budget(1);
    body();
  });
}

/// Long enough to pay for starting a GPU.
runtime::Gpu* gpu_for_long_work() { return planned({.cost = {1e12}})->placement().gpu; }

TEST(GpuChoice, MpisLocalRankComesBeforeTheBatchScriptsSlurmLocalId) {
  for (const char* name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    with_cold_gpus([=] {
      setenv("SLURM_LOCALID", "0", 1);
      setenv(name, "2", 1);
      EXPECT_EQ(gpu_for_long_work()->ordinal(), 2) << name;
    });
  }
}

TEST(GpuChoice, HostDataStaysOnTheCpusIfTheBuildHasNoCodeForAnyGpu) {
  with_cold_gpus([] {
    for (auto& capability : simulated::compute_capabilities) capability = 35;
    warm_up();
    EXPECT_EQ(gpu_for_long_work(), nullptr);
    EXPECT_FALSE(simulated::has_context[0]);
    const std::string why = runtime::allowed_gpus({}).why_none;
    EXPECT_TRUE(why.starts_with("simulated GPU has compute capability 3.5, and this build has code only for"))
        << why;
    EXPECT_THROW(Matrix<double>(1, 1, Device::gpu()), ResourceError);
  });
}

TEST(GpuChoice, AGpuThatTheBuildHasNoCodeForIsPassedOver) {
  with_cold_gpus([] {
    simulated::compute_capabilities[0] = 35;
    EXPECT_EQ(gpu_for_long_work()->ordinal(), 1);
  });
}

TEST(Architectures, MachineCodeRunsWithinItsMajorVersion) {
  EXPECT_TRUE(has_code_for("75-real,80-real", 86, false));
  EXPECT_TRUE(has_code_for("90", 90, false));
  EXPECT_FALSE(has_code_for("86-real", 80, true));
  EXPECT_FALSE(has_code_for("75-real,80-real", 90, true));
}

TEST(Architectures, PtxRunsOnLaterGpusIfTheDriverCanCompileIt) {
  EXPECT_TRUE(has_code_for("75-real,90", 120, true));
  EXPECT_FALSE(has_code_for("75-real,90", 120, false));
  EXPECT_FALSE(has_code_for("90-virtual", 90, false));
  EXPECT_FALSE(has_code_for("90-virtual", 89, true));
}

TEST(Architectures, SpecificCodeStaysWithItsVersionOrFamily) {
  EXPECT_TRUE(has_code_for("90a", 90, false));
  EXPECT_FALSE(has_code_for("100a", 103, true));
  EXPECT_TRUE(has_code_for("100f", 103, true));
  EXPECT_FALSE(has_code_for("100f", 120, true));
}

}  // namespace
}  // namespace eigentile::test
