#include "bench/common/machine.hpp"

#include <eigentile/config.hpp>
#include <eigentile/settings.hpp>
#include <fstream>

#include "bench/rivals/cuda/gpu.hpp"
#include "bench/rivals/openblas.hpp"

namespace eigentile::bench {
namespace {

std::string cpu_model() {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const auto separator = line.find(": ");
    if (line.starts_with("model name") && separator != std::string::npos) return line.substr(separator + 2);
  }
  return "unknown model";
}

std::string describe(const Platform& platform) {
  if (platform.target == Target::gpu) return "data on the GPU, CPU budget 0, against cuSOLVER";
  return "host data, CPU budget " + std::to_string(platform.threads) +
         (platform.uses_gpu() ? " and a GPU, against the faster of the two alone" : ", against OpenBLAS");
}

}  // namespace

std::vector<std::string> describe_machine(const Platform& platform) {
  const SystemInfo system = system_info();
  std::vector<std::string> lines{
      "eigentile " + std::string(version) + ": " + describe(platform),
      "CPU: " + cpu_model() + ", " + std::to_string(system.cpus.size()) + " logical CPUs"};
  for (const GpuInfo& gpu : system.gpus) {
    lines.push_back("GPU: " + gpu.name + ", " + std::to_string(gpu.multiprocessors) + " multiprocessors, " +
                    std::to_string(gpu.memory >> 20) + " MiB");
  }
  if constexpr (built_with_cuda) lines.push_back(gpu::versions());
  lines.push_back("Our BLAS: " + system.blas);
  lines.push_back("System BLAS: " + openblas::configuration());
  return lines;
}

}  // namespace eigentile::bench
