#pragma once

namespace eigentile::kernels::batch {

/// std::swap, for either back end's scalars.
template <class T>
constexpr void exchange(T& a, T& b) {
  const T kept = a;
  a = b;
  b = kept;
}

/// A row or a column of a member, with 32-bit indices.
template <class T>
struct Line {
  T* data;
  int size;
  int stride;

  constexpr T& operator[](int i) const { return data[i * stride]; }  // NOLINT(*-implicit-widening-*)
  constexpr Line part(int first, int count) const { return {&(*this)[first], count, stride}; }
  constexpr Line reversed() const { return {&(*this)[size - 1], size, -stride}; }
};

}  // namespace eigentile::kernels::batch
