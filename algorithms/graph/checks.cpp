#include "algorithms/graph/checks.hpp"

#include <algorithm>
#include <eigentile/error.hpp>

namespace eigentile::algorithms {

std::vector<Index> with_matrix(std::vector<Index> batch, Index rows, Index cols) {
  batch.insert(batch.end(), {rows, cols});
  return batch;
}

std::string shape_text(std::span<const Index> extents) {
  std::string text;
  for (const Index extent : extents) text += (text.empty() ? "" : " x ") + std::to_string(extent);
  return text;
}

std::string shape_text(Index rows, Index cols) { return shape_text({{rows, cols}}); }

void check_array(const detail::Array& array, const char* role) {
  const auto shape = [&] { return shape_text(with_matrix(array.shape(), array.rows, array.cols)); };
  Index least = std::min(array.rows, array.cols);
  for (const Axis& axis : array.axes) least = std::min(least, axis.extent);
  if (least < 0) throw InvalidArgument("an array cannot be " + shape());
  if (least == 0 || array.is_tiled()) return;
  if (array.data == nullptr)
    throw InvalidArgument("the " + shape() + " " + role + " has a null data pointer");
  // C++ aligns a complex number as its parts. A GPU loads it whole, and a fault there would cost the context.
  const std::size_t size = bytes_of(array.type);
  if (array.device.is_gpu() && reinterpret_cast<std::uintptr_t>(array.data) % size != 0) {
    throw InvalidArgument("the " + shape() + " " + role + " is on a GPU, so it must be aligned to " +
                          std::to_string(size) + " bytes");
  }
}

void require_square(const char* solver, Extents a) {
  if (a.rows == a.cols) return;
  throw InvalidArgument(std::string(solver) + " needs a square matrix, but this one is " +
                        shape_text(a.rows, a.cols));
}

}  // namespace eigentile::algorithms
