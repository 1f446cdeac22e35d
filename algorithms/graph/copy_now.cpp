#include "algorithms/graph/copy_now.hpp"

#include "algorithms/graph/builder.hpp"
#include "codelets/elementwise/copy_strided.hpp"

namespace eigentile::algorithms {

void copy_now(const std::vector<kernels::StridedCopy>& copies, Device device, const Execution& execution) {
  if (!device.is_gpu()) {
    for (const kernels::StridedCopy& copy : copies) kernels::copy_strided(copy);
  } else if (!copies.empty()) {
    GraphBuilder graph("copy", device, runtime::Workload{.cost = codelets::CopyStrided::cost(copies)},
                       execution);
    graph.submit<codelets::CopyStrided>(copies);
    graph.wait();
  }
}

}  // namespace eigentile::algorithms
