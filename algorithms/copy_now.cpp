#include "algorithms/copy_now.hpp"

#include "algorithms/job.hpp"
#include "codelets/elementwise/copy_strided.hpp"

namespace eigentile::algorithms {

void copy_now(const std::vector<kernels::StridedCopy>& copies, Device device, const Execution& execution) {
  if (!device.is_gpu()) {
    for (const kernels::StridedCopy& copy : copies) kernels::copy_strided(copy);
  } else if (!copies.empty()) {
    Job job("copy", device, runtime::Workload{.cost = codelets::CopyStrided::cost(copies)}, execution);
    job.submit<codelets::CopyStrided>(copies);
    job.wait();
  }
}

}  // namespace eigentile::algorithms
