// The LAPACK that a call would have reached without this library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <eigentile/scalar.hpp>
#include <string>
#include <tuple>

namespace eigentile::lapack_api {

using Int = std::int32_t;
using Flag = const char*;

/// Stands for an argument that only the complex form of a routine has.
struct Absent {};
template <class T, class Argument>
using IfComplex = std::conditional_t<is_complex<T>, Argument, Absent>;

struct NextRoutine {
  void* address;
  /// False if its library has 64-bit integers. Then so has the caller, and we read none of them.
  bool has_our_integers;

  /// Leaves out what is `Absent`, and appends the length of each flag, as Fortran wants.
  template <class... Arguments>
  void operator()(Arguments... arguments) const {
    std::apply([&](auto... all) { reinterpret_cast<void (*)(decltype(all)...)>(address)(all...); },
               std::tuple_cat(given(arguments)..., length_of(arguments)...));
  }

 private:
  static auto given(auto argument) { return std::tuple(argument); }
  static std::tuple<> given(Absent) { return {}; }
  static std::tuple<> length_of(auto) { return {}; }
  static std::tuple<std::size_t> length_of(Flag) { return {1}; }
};

/// `symbol` is as in "dsyev_", and `caller` an address in the code that called it. With no LAPACK to be found
/// it ends the process, as the loader would have.
NextRoutine find_next(const std::string& symbol, const void* caller);

}  // namespace eigentile::lapack_api
