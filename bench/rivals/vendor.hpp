// What the calls to OpenBLAS, cuBLAS and cuSOLVER have in common.
#pragma once

#include <eigentile/error.hpp>
#include <eigentile/matrix.hpp>
#include <string>
#include <tuple>
#include <utility>

namespace eigentile::bench {

/// The argument for T, given those for the prefixes s, d, c and z.
template <Scalar T, class... Choices>
constexpr auto by_prefix(Choices... sdcz) {
  return std::get<(is_complex<T> ? 2 : 0) + (std::same_as<Real<T>, double> ? 1 : 0)>(std::tuple(sdcz...));
}

inline int to_int(Index count) {
  if (!std::in_range<int>(count)) throw InvalidArgument("too large for the rival's 32-bit interface");
  return static_cast<int>(count);
}

/// The extents of a packed matrix. `rows` is its leading dimension too.
struct IntExtents {
  template <class T>
  explicit IntExtents(const Matrix<T>& a) : rows(to_int(a.rows())), cols(to_int(a.cols())) {}

  int rows;
  int cols;
};

inline void check_info(int info, const char* routine) {
  if (info != 0) throw NumericalError(std::string(routine) + " returned info " + std::to_string(info));
}

}  // namespace eigentile::bench
