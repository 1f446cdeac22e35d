// What the solvers ask of their arguments, for one matrix and for many. All throw InvalidArgument.
#pragma once

#include <eigentile/detail/array.hpp>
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

/// Of a matrix or a batch that the caller describes. `role` is "input" or "output".
void check_array(const detail::Array& array, const char* role = "input");
void require_square(const char* solver, Extents a);

/// Returns `action.operator()<T>()` for a scalar type. Throws InvalidArgument for any other.
decltype(auto) with_scalar(detail::Type type, const auto& action) {
#define EIGENTILE_TRY(T) \
  if (type == detail::type_of<T>) return action.template operator()<T>();
  EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_TRY)
#undef EIGENTILE_TRY
  throw InvalidArgument("the elements must be floating-point numbers");
}

}  // namespace eigentile::algorithms
