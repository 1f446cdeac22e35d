// How a member has been scaled on its way into a kernel.
#pragma once

#include <eigentile/status.hpp>

#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::batch {

/// `times_power_of_two` for many entries, as two factors that are both normal numbers.
template <class T>
EIGENTILE_HOST_DEVICE auto scaling_by(int exponent) {
  using Limits = std::numeric_limits<Real<T>>;
  using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::int32_t, std::int64_t>;
  const auto power_of_two = [](int k) {
    return std::bit_cast<Real<T>>(Bits{k + Limits::max_exponent - 1} << (Limits::digits - 1));
  };
  const Real<T> first = power_of_two(exponent / 2);
  const Real<T> second = power_of_two(exponent - exponent / 2);
  return [=](T x) { return x * first * second; };
}

struct Loaded {
  bool finite;
  /// The member is the copy times 2 to this power.
  int exponent;

  /// Both take the largest `size_of` an entry. The first is for a whole member.
  template <class R>
  EIGENTILE_HOST_DEVICE static Loaded to_safe_range(R largest, Index rows, Index cols) {
    return {largest <= std::numeric_limits<R>::max(),
            excess_exponent(largest, highest_safe_exponent<R>(rows, cols))};
  }
  template <class R>
  EIGENTILE_HOST_DEVICE static Loaded to_column_exponent(R largest) {
    return {largest <= std::numeric_limits<R>::max(), excess_exponent(largest, 0) - column_exponent<R>};
  }

  EIGENTILE_HOST_DEVICE Status status() const { return finite ? Status::ok : Status::non_finite; }
};

}  // namespace eigentile::kernels::batch
