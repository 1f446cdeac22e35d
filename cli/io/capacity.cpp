#include "cli/io/capacity.hpp"

#include <fmt/format.h>

#include "cli/io/matrix_file.hpp"

namespace eigentile::io {

void require_memory(double bytes, const std::string& what) {
  static const double available = machine_memory();
  if (bytes <= available) return;
  constexpr double gibibyte = 1 << 30;
  throw BadFile(fmt::format("{} needs {:.1f} GiB, but memory holds {:.1f} GiB", what, bytes / gibibyte,
                            available / gibibyte));
}

void require_memory(const std::vector<Index>& extents, std::size_t element_size) {
  // An empty array counts too: loops over its other extents must end.
  auto bytes = static_cast<double>(element_size);
  for (const Index extent : extents) bytes *= static_cast<double>(std::max<Index>(extent, 1));
  require_memory(bytes, "a dense " + shape_text(extents) + " array");
}

}  // namespace eigentile::io
