// Explicit vectors, for loops whose shape the compiler cannot find, over matrices seen as real ones.
#pragma once

#include <cstring>
#include <utility>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

/// A complex number is two adjacent real parts.
template <class T>
inline constexpr int parts = is_complex<T> ? 2 : 1;

template <class T>
auto* as_parts(T* data) {
  using R = Real<std::remove_const_t<T>>;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const R, R>*>(data);
}

template <class R, int bytes = 32>
struct Lanes {
  static constexpr int count = bytes / sizeof(R);
  using Vector [[gnu::vector_size(bytes)]] = R;

  // By reference, as the calling convention for vectors differs between the clones of a function.
  static void load(Vector& vector, const R* source) { std::memcpy(&vector, source, sizeof vector); }
  static void store(const Vector& vector, R* target) { std::memcpy(target, &vector, sizeof vector); }

  /// Exchanges the parts of each complex number.
  static void swap_parts(Vector& vector) { swap_parts(vector, EachLane()); }
  static void multiply_by_i(Vector& vector) {
    swap_parts(vector);
    negate_real_parts(vector, EachLane());
  }

  static R sum(const Vector& vector) {
    if constexpr (count == 2) {
      return vector[0] + vector[1];
    } else {
      using Half = Lanes<R, bytes / 2>;
      typename Half::Vector halves[2];
      std::memcpy(halves, &vector, sizeof vector);
      return Half::sum(halves[0] + halves[1]);
    }
  }

 private:
  using EachLane = std::make_integer_sequence<int, count>;

  template <int... k>
  static void swap_parts(Vector& vector, std::integer_sequence<int, k...>) {
#if __has_builtin(__builtin_shufflevector)
    vector = __builtin_shufflevector(vector, vector, (k ^ 1)...);
#else  // GCC 11
    vector = __builtin_shuffle(vector, decltype(vector < Vector{}){(k ^ 1)...});
#endif
  }
  template <int... k>
  static void negate_real_parts(Vector& vector, std::integer_sequence<int, k...>) {
    vector *= Vector{R(k % 2 == 0 ? -1 : 1)...};
  }
};

}  // namespace eigentile::kernels
