// One call of a routine: its options, and the checks of its arrays.
#pragma once

#include <eigentile/detail/routine.hpp>

#include "c_api/array.hpp"

namespace eigentile::c_api {

/// An argument, with its name for messages. A null output is not wanted.
struct Named {
  const char* name;
  const eigentile_array* array;
};

class Call {
 public:
  Call(Index count, const eigentile_array* a, const eigentile_options* options);

  const detail::Array& a() const { return inputs_[0]; }
  Index least_side() const { return std::min(a().rows, a().cols); }
  void require_square() const;
  /// Adds the second input.
  void add_b(const eigentile_array* b, Index rows);
  /// A routine that does not ask for it refuses one.
  std::optional<Range> take_subset(const char* values);

  /// The outputs are in the order of the routine's results. All are checked before any is written.
  void run(std::string_view routine, const detail::Options& options, std::initializer_list<Named> outputs);

 private:
  eigentile_options options_;
  const Index count_;
  const NamedArray a_;
  std::vector<detail::Array> inputs_;
};

}  // namespace eigentile::c_api
