#include "algorithms/graph/checks.hpp"

#include <cmath>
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

void check_array(std::span<const Index> extents, const void* data, std::size_t element_size, Device device) {
  const Index least = std::ranges::min(extents);
  if (least < 0) throw InvalidArgument("an array cannot be " + shape_text(extents));
  if (least == 0) return;
  if (data == nullptr) throw InvalidArgument("the " + shape_text(extents) + " input has a null data pointer");
  // C++ aligns a complex number as its parts. A GPU loads it whole, and a fault there would cost the context.
  if (device.is_gpu() && reinterpret_cast<std::uintptr_t>(data) % element_size != 0) {
    throw InvalidArgument("the " + shape_text(extents) + " input is on a GPU, so it must be aligned to " +
                          std::to_string(element_size) + " bytes");
  }
}

void require_square(const char* solver, Index rows, Index cols) {
  if (rows == cols) return;
  throw InvalidArgument(std::string(solver) + " needs a square matrix, but this one is " +
                        shape_text(rows, cols));
}

Range checked_subset(const char* solver, Index rows, Index cols, std::optional<Range> subset) {
  require_square(solver, rows, cols);
  const auto [begin, end] = subset.value_or(Range{0, rows});
  if (begin < 0 || begin > end || end > rows) {
    throw InvalidArgument(std::string(solver) + ": the subset [" + std::to_string(begin) + ", " +
                          std::to_string(end) + ") is not within the " + std::to_string(rows) +
                          " eigenvalues");
  }
  return {begin, end};
}

void check_least_squares(Extents a, Extents b, std::optional<double> rcond) {
  if (a.rows != b.rows) {
    throw InvalidArgument("lstsq needs as many rows in b as in a, but a is " + shape_text(a.rows, a.cols) +
                          " and b is " + shape_text(b.rows, b.cols));
  }
  if (rcond && !(*rcond >= 0 && std::isfinite(*rcond))) {
    throw InvalidArgument("lstsq: rcond must be finite and not negative");
  }
}

}  // namespace eigentile::algorithms
