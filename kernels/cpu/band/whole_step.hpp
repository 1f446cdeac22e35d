// The reflections of a chase's step on blocks of the band's full width, which nearly all steps have.
//
// A column of such a block is a few vector registers, and is stored once however many reflectors meet it.
// Bound by loads and stores, as no column is aligned.
#pragma once

#include "kernels/cpu/band/packed_row.hpp"
#include "kernels/cpu/band/short_reflectors.hpp"
#include "kernels/cpu/lanes.hpp"

namespace eigentile::kernels {

template <class T, int vector_bytes>
class WholeStep {
 public:
  /// a = a G, but for the first row, from which G was made.
  static void reflect_columns(const ShortReflector<T>& g, Tile<T> a) {
    Entries product = multiply(a, g.v);
    product[0] = 0;
    const Operand p(product);
    for (Index j = 0; j < band_width; ++j) {
      Column column(&a(0, j));
      column.add(-g.tau * conjugate(g.v[j]), p);
      column.store(&a(0, j));
    }
  }

  /// a = H^H a
  static void reflect_rows(const ShortReflector<T>& h, Tile<T> a) {
    const Operand v(h.v);
    for (Index j = 0; j < band_width; ++j) {
      Column column(&a(0, j));
      column.add(-conjugate(h.tau) * column.dot(v), v);
      column.store(&a(0, j));
    }
  }

  /// a = H^H a G, with the H that clears the first column of a G.
  static ShortReflector<T> clear_bulge(const ShortReflector<T>& g, Tile<T> a) {
    const Entries product = multiply(a, g.v);
    add_multiple(-g.tau, product.data(), a.data, band_width);
    const ShortReflector<T> h = annihilate(Side::left, a.data, 1, band_width);
    const Operand p(product);
    const Operand v(h.v);
    for (Index j = 1; j < band_width; ++j) {
      Column column(&a(0, j));
      column.add(-g.tau * conjugate(g.v[j]), p);
      column.add(-conjugate(h.tau) * column.dot(v), v);
      column.store(&a(0, j));
    }
    return h;
  }

  /// a = H^H a H in the lower triangle. A column begins with the register that holds its diagonal entry.
  static void reflect_hermitian(const ShortReflector<T>& h, Tile<T> a) {
    for_each_column([&]<int first>(Index j) {
      for (Index i = first * lanes; i < j; ++i) a(i, j) = conjugate(a(j, i));
      if constexpr (is_complex<T>) a(j, j) = real_part(a(j, j));
    });
    const Operand v(h.v);
    Entries mirrored;
    Column below;
    for_each_column([&]<int first>(Index j) {
      const Column column(&a(0, j), first);
      below.add(h.v[j], column, first);
      mirrored[j] = conjugate(column.dot(v, first + 1));
    });
    Entries product;
    below.store(product.data());
    for (Index i = 0; i < band_width; ++i) product[i] = h.tau * (product[i] + mirrored[i]);
    const T overlap = conjugate(Column(product.data()).dot(v));
    add_multiple(-h.tau * overlap / Real<T>(2), h.v.data(), product.data(), band_width);

    const Operand w(product);
    for_each_column([&]<int first>(Index j) {
      Column column(&a(0, j), first);
      column.add(-conjugate(product[j]), v, first);
      column.add(-conjugate(h.v[j]), w, first);
      column.store(&a(0, j), first);
    });
  }

 private:
  using Entries = std::array<T, band_width>;
  using Register = Lanes<Real<T>, vector_bytes>;
  using Vector = typename Register::Vector;
  static constexpr Index lanes = vector_bytes / sizeof(T);
  static constexpr int registers = band_width / lanes;

  struct Operand;

  /// Each method leaves out the registers before `first`.
  struct Column {
    Vector parts[registers]{};

    Column() = default;
    explicit Column(const T* entries, int first = 0) {
      each(first, [&](int k) { Register::load(parts[k], as_parts(entries + k * lanes)); });
    }
    void store(T* entries, int first = 0) const {
      each(first, [&](int k) { Register::store(parts[k], as_parts(entries + k * lanes)); });
    }

    void add(T factor, const Operand& x, int first = 0) {
      each(first, [&](int k) {
        parts[k] += real_part(factor) * x.plain.parts[k];
        if constexpr (is_complex<T>) parts[k] += imag_part(factor) * x.times_i.parts[k];
      });
    }
    void add(T factor, const Column& x, int first = 0) { add(factor, Operand(x, first), first); }

    /// x^H times this column.
    T dot(const Operand& x, int first = 0) const {
      return from_parts<T>(sum_of_products(x.plain, first),
                           is_complex<T> ? sum_of_products(x.times_i, first) : 0);
    }
    Real<T> sum_of_products(const Column& x, int first) const {
      if (first == registers) return 0;
      Vector sums[2]{};
      each(first, [&](int k) { sums[k % 2] += parts[k] * x.parts[k]; });
      return Register::sum(sums[0] + sums[1]);
    }
  };

  /// With its multiple by i, a complex vector needs only real arithmetic.
  struct Operand {
    Column plain;
    Column times_i;

    explicit Operand(const Entries& entries) : Operand(Column(entries.data()), 0) {}
    Operand(const Column& x, int first) {
      each(first, [&](int k) {
        plain.parts[k] = x.parts[k];
        if constexpr (is_complex<T>) Register::multiply_by_i(times_i.parts[k] = x.parts[k]);
      });
    }
  };

  static void each(int first, const auto& action) {
    unrolled<registers>([&](int k) {
      if (k >= first) action(k);
    });
  }

  static void for_each_column(const auto& action) {
    unrolled<registers>([&]<int first>(std::integral_constant<int, first>) {
      for (Index j = first * lanes; j < (first + 1) * lanes; ++j) action.template operator()<first>(j);
    });
  }

  static Entries multiply(Tile<T> a, const Entries& x) {
    Column sum;
    for (Index j = 0; j < band_width; ++j) sum.add(x[j], Column(&a(0, j)));
    Entries product;
    sum.store(product.data());
    return product;
  }
};

}  // namespace eigentile::kernels
