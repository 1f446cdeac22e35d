// How one launch serves all members that are in lock-step: see eigentile/detail/lockstep.hpp.
#pragma once

#include <array>
#include <eigentile/detail/lockstep.hpp>
#include <tuple>
#include <type_traits>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

struct AnyField {
  template <class T>
  operator T() const;
};

/// An aggregate has as many fields as the longest list that initialises it.
template <class T, class... Fields>
constexpr int field_count() {
  if constexpr (requires { T{Fields{}..., AnyField{}}; }) {
    return field_count<T, Fields..., AnyField>();
  } else {
    return sizeof...(Fields);
  }
}

/// Calls `visit` for each pointer among the values, and among the fields of those that are plain structs.
#pragma nv_exec_check_disable
template <class Visit, class T, class... Rest>
EIGENTILE_HOST_DEVICE __forceinline__ void for_pointers(Visit& visit, T& value, Rest&... rest) {
  if constexpr (std::is_pointer_v<T>) {
    visit(value);
  } else if constexpr (std::is_aggregate_v<T> && !requires { std::tuple_size<T>::value; }) {
    constexpr int count = field_count<T>();
    static_assert(count <= 7);
    if constexpr (count == 1) {
      auto& [a] = value;
      for_pointers(visit, a);
    }
    if constexpr (count == 2) {
      auto& [a, b] = value;
      for_pointers(visit, a, b);
    }
    if constexpr (count == 3) {
      auto& [a, b, c] = value;
      for_pointers(visit, a, b, c);
    }
    if constexpr (count == 4) {
      auto& [a, b, c, d] = value;
      for_pointers(visit, a, b, c, d);
    }
    if constexpr (count == 5) {
      auto& [a, b, c, d, e] = value;
      for_pointers(visit, a, b, c, d, e);
    }
    if constexpr (count == 6) {
      auto& [a, b, c, d, e, f] = value;
      for_pointers(visit, a, b, c, d, e, f);
    }
    if constexpr (count == 7) {
      auto& [a, b, c, d, e, f, g] = value;
      for_pointers(visit, a, b, c, d, e, f, g);
    }
  }
  if constexpr (sizeof...(rest) > 0) for_pointers(visit, rest...);
}

/// The first parameter of a kernel that can run in lock-step. `launch` fills it in, and gives each member a
/// row of the grid.
class MemberOffsets {
 public:
  template <class... Arguments>
  explicit MemberOffsets(const detail::Lockstep* lockstep, Arguments&... arguments) {
    Find find{*this, lockstep};
    for_pointers(find, arguments...);
  }

  /// Moves the kernel's other parameters to this block's member. It takes all of them, in order.
  template <class... Parameters>
  __device__ __forceinline__ void apply(Parameters&... parameters) const {
    Move move{strides_};
    for_pointers(move, parameters...);
    if (move.count != count_) __trap();
  }

 private:
  struct Find {
    MemberOffsets& offsets;
    const detail::Lockstep* lockstep;

    void operator()(const void* pointer) {
      offsets.strides_.at(offsets.count_++) = lockstep == nullptr ? 0 : lockstep->stride_at(pointer);
    }
  };
  using Strides = std::array<Index, 8>;
  struct Move {
    const Strides& strides;
    int count = 0;

    template <class T>
    __device__ __forceinline__ void operator()(T*& pointer) {
      using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
      pointer = reinterpret_cast<T*>(reinterpret_cast<Byte*>(pointer) + blockIdx.y * strides[count++]);
    }
  };

  Strides strides_{};
  int count_ = 0;
};

}  // namespace eigentile::kernels
