// What the solvers ask of their arguments, for one matrix and for many. All throw InvalidArgument.
#pragma once

#include <algorithm>
#include <eigentile/device.hpp>
#include <eigentile/scalar.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace eigentile::algorithms {

struct Extents {
  Index rows = 0;
  Index cols = 0;
};

/// Batch dimensions, followed by rows and columns.
std::vector<Index> with_matrix(std::vector<Index> batch, Index rows, Index cols);
std::string shape_text(std::span<const Index> extents);
std::string shape_text(Index rows, Index cols);

/// Of a matrix or a batch that the caller describes.
void check_array(std::span<const Index> extents, const void* data, std::size_t element_size, Device device);
void require_square(const char* solver, Index rows, Index cols);
/// Of the eigenvalues of a square matrix. By default, all of them.
Range checked_subset(const char* solver, Index rows, Index cols, std::optional<Range> subset);
void check_least_squares(Extents a, Extents b, std::optional<double> rcond);

}  // namespace eigentile::algorithms
