// The library's side of every solver and of matmul, for the templates of the C++ API and for the bindings.
// Not part of the API.
#pragma once

#include <eigentile/detail/array.hpp>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace eigentile::detail {

/// Each solver reads those that it has.
// nvcc 12.0 drops the designated initialisers that follow a skipped member, so public headers assign those.
struct Options {
  bool vectors = true;
  /// Square factors of a rectangular matrix.
  bool full = false;
  Triangle triangle = Triangle::lower;
  /// Positions among the sorted values. For the SVD it begins at 0.
  std::optional<Range> subset{};
  std::optional<double> rcond{};
  /// Residuals for any shape, and not only for a tall matrix.
  bool all_residuals = false;
  /// The singular values of a fit. Without them that result has no entries.
  bool values = true;
  /// A product in C's order, which has row-major members.
  bool row_major = false;
  double exponent = 1;
  /// A function is that of a + shift I.
  double shift = 0;
  /// How far below zero rounding may have put an eigenvalue, relative to the norm. By default the square root
  /// of the type's epsilon.
  std::optional<double> noise{};
  /// Of a generalized eigenproblem.
  int type = 1;
  bool unit_diagonal = false;
  /// For pinv and matrix_rank, whose relative tolerance is `rcond`.
  double atol = 0;
  bool hermitian = false;
  /// For their default tolerance, if the input has been widened from a type with this epsilon.
  std::optional<double> epsilon{};
};

struct Routine {
  std::string_view name;
  Options options{};
  /// A last result has a Status for each member, and none that fails is an error.
  bool with_statuses = false;
  /// The caller will read a result on the host, so the call cannot complete in stream order.
  bool must_wait = false;
};

/// Says where a result goes, unless it is absent. `wanted` has all but its address, and its strides are those
/// that need no copy. An array of other strides is written all the same, as is one that overlaps an input.
/// With none, the result is dropped.
using Provider = std::function<std::optional<Array>(std::size_t number, const Array& wanted)>;

/// The results that `solve` would want.
std::vector<Array> describe(const Routine& routine, std::span<const Array> inputs);

/// For matrices, or batches with the same axes; those of a product broadcast. With no provider, the results
/// are new arrays.
std::vector<Array> solve(const Routine& routine, std::span<const Array> inputs, const Execution& execution,
                         Statuses* statuses = nullptr, const Provider& provider = {});

struct ListResults {
  /// The members of one shape. Each result has one axis, along `numbers`.
  struct Group {
    std::vector<Index> numbers;
    std::vector<Array> results;
  };
  std::vector<Group> groups;
  /// In the list's order, if the routine has them. The provider is asked for them last.
  std::optional<Array> statuses;
};

/// Each member is its inputs, with no axes. The provider is asked for each group's results.
ListResults solve_list(const Routine& routine, std::span<const std::vector<Array>> members,
                       const Execution& execution, Statuses* statuses = nullptr,
                       const Provider& provider = {});

/// For matrices. It returns once the tasks are submitted, with all of each result.
std::vector<Block> start(const Routine& routine, std::span<const Array> inputs, const Execution& execution);

}  // namespace eigentile::detail
