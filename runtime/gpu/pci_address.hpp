#pragma once

#include <string>

namespace eigentile::runtime {

/// Names a GPU alike in every process, as sysfs does: "0000:1a:00.0". Empty if unknown. Makes no context.
std::string gpu_pci_address(int ordinal);

}  // namespace eigentile::runtime
