// A vector register's worth of a column's entries, real or complex.
//
// These have constructors and no functions that return them, as the calling convention for vectors differs
// between instruction sets.
#pragma once

#include <algorithm>
#include <eigentile/tile.hpp>

#include "kernels/cpu/lanes.hpp"
#include "kernels/cpu/unrolled.hpp"

namespace eigentile::kernels {

template <class T, int bytes>
struct Packet {
  using Register = Lanes<Real<T>, bytes>;
  using Vector = typename Register::Vector;
  static constexpr Index size = bytes / sizeof(T);

  /// With its multiple by i, a complex packet needs only real arithmetic.
  struct Operand {
    Vector plain;
    Vector times_i{};

    explicit Operand(const T* entries) : Operand(Packet(entries)) {}
    explicit Operand(const Packet& x) : plain(x.parts) {
      if constexpr (is_complex<T>) Register::multiply_by_i(times_i = plain);
    }
  };

  /// The sum of x^H y over many packets.
  struct Dot {
    Vector real{};
    Vector imag{};

    void add(const Operand& x, const Packet& y) {
      real += x.plain * y.parts;
      if constexpr (is_complex<T>) imag += x.times_i * y.parts;
    }
    T total() const { return from_parts<T>(Register::sum(real), is_complex<T> ? Register::sum(imag) : 0); }
  };

  Vector parts{};

  Packet() = default;
  explicit Packet(const T* entries) { Register::load(parts, as_parts(entries)); }
  /// The totals of some sums, as its first entries.
  template <int count>
  explicit Packet(const Dot (&dots)[count]) {
    static_assert(count <= size);
    Vector halves[count * kernels::parts<T>];
    unrolled<count>([&](int k) {
      halves[k * kernels::parts<T>] = dots[k].real;
      if constexpr (is_complex<T>) halves[2 * k + 1] = dots[k].imag;
    });
    fold<count * kernels::parts<T>, Register::count>(halves,
                                                     std::make_integer_sequence<int, Register::count>());
    parts = halves[0];
  }
  void store(T* entries) const { Register::store(parts, as_parts(entries)); }

  void add(T factor, const Operand& x) {
    parts += real_part(factor) * x.plain;
    if constexpr (is_complex<T>) parts += imag_part(factor) * x.times_i;
  }

  /// The first row of the packet that holds `row`.
  static constexpr Index start_of(Index row) { return row & -size; }
  /// The most columns that a loop can take at once, if each keeps so many scalars or sums in registers.
  static constexpr int columns_with(int each) {
    return std::min<int>((bytes == 64 ? 16 : 8) / (each * kernels::parts<T>), size);
  }

 private:
  /// Adds neighbouring lanes, of two vectors at once, until each sum of `terms` lanes is one lane.
  template <int vectors, int terms, int... lane>
  static void fold(Vector* x, std::integer_sequence<int, lane...> lanes) {
    unrolled<(vectors + 1) / 2>([&](Index k) {
      const Vector& a = x[2 * k];
      const Vector& b = x[std::min<Index>(2 * k + 1, vectors - 1)];
#if __has_builtin(__builtin_shufflevector)
      x[k] = __builtin_shufflevector(a, b, (2 * lane)...) + __builtin_shufflevector(a, b, (2 * lane + 1)...);
#else  // GCC 11
      using Indices = decltype(a < b);
      x[k] = __builtin_shuffle(a, b, Indices{(2 * lane)...}) +
             __builtin_shuffle(a, b, Indices{(2 * lane + 1)...});
#endif
    });
    if constexpr (terms > 2) fold<(vectors + 1) / 2, terms / 2>(x, lanes);
  }
};

/// Calls `action<width>(first)` on groups of columns: as wide as `most`, and by halves for what is left.
template <int most>
void for_each_group(Range cols, bool backwards, const auto& action) {
  for (; cols.size() >= most; backwards ? cols.end -= most : cols.begin += most)
    action.template operator()<most>(backwards ? cols.end - most : cols.begin);
  if constexpr (most > 1) for_each_group<most / 2>(cols, backwards, action);
}

}  // namespace eigentile::kernels
