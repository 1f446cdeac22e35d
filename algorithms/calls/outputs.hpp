// Where a call's results go.
#pragma once

#include <eigentile/detail/routine.hpp>

#include "algorithms/calls/arrays.hpp"

namespace eigentile::algorithms {

class Outputs {
 public:
  /// Whether an operation can write an array as it lies.
  using Acceptance = bool (*)(const Array&);

  /// All of these must outlive it. The inputs are those that are read after a result may have been written.
  Outputs(const char* routine, const Call& call, std::span<const Array> inputs,
          const detail::Provider& provider)
      : routine_(routine), call_(call), inputs_(inputs), provider_(provider) {}

  /// Returns the array that the operations are to write: the provider's if they can, and else one of the
  /// wanted layout. The provider's may have only `least_rows`.
  Array add(std::size_t number, Array wanted, Index least_rows, Acceptance accepts = is_packed);

  /// Copies what could not be written in place, and returns the arrays that the caller gets.
  std::vector<Array> deliver();

 private:
  void check(std::size_t number, const Array& given, const Array& wanted, Index least_rows) const;

  const char* const routine_;
  const Call& call_;
  const std::span<const Array> inputs_;
  const detail::Provider& provider_;
  std::vector<Array> results_;
  std::vector<kernels::StridedCopy> copies_;
  /// The sources of the copies, and results that nobody wants.
  std::vector<detail::Buffer> workspace_;
};

}  // namespace eigentile::algorithms
