// One-stage reductions. The rank-2 update of one step is put off, and made in the pass that multiplies by the
// next step's reflector. Passes alternate in direction, so that each begins with what is still in the cache.
// Bound by L2.
#include <array>

#include "kernels/band/bidiagonalize.hpp"
#include "kernels/band/tridiagonalize.hpp"
#include "kernels/cpu/unblocked/packet.hpp"
#include "kernels/cpu/unblocked/reflectors.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels {
namespace {

using unblocked::make_reflector;

/// a -= x1 y1^H + x2 y2^H, for padded vectors.
template <class T>
struct Update {
  const T* x1;
  const T* y1;
  const T* x2;
  const T* y2;
};

/// Makes an update on some columns, a packet of rows at a time, and takes their products with a vector.
template <class P, int width, class T>
class Group {
 public:
  /// `a` begins with the matrix's column `first`.
  Group(Tile<T> a, Index first, Update<T> update, const T* vector) : a_(a), update_(update), vector_(vector) {
    unrolled<width>([&](int j) {
      first_[j] = -conjugate(update.y1[first + j]);
      second_[j] = -conjugate(update.y2[first + j]);
    });
  }

  /// `visit(j, entries)` sees them updated.
  void advance(Index i, const auto& visit) {
    const typename P::Operand x1(update_.x1 + i);
    const typename P::Operand x2(update_.x2 + i);
    const typename P::Operand vector(vector_ + i);
    unrolled<width>([&](int j) {
      P entries(&a_(i, j));
      entries.add(first_[j], x1);
      entries.add(second_[j], x2);
      entries.store(&a_(i, j));
      dots_[j].add(vector, entries);
      visit(j, entries);
    });
  }
  void advance(Index i) {
    advance(i, [](int, const P&) {});
  }

  /// a^H vector
  void store_products(T* products) const {
    unrolled<width>([&](int j) { products[j] = conjugate(dots_[j].total()); });
  }

 private:
  Tile<T> a_;
  Update<T> update_;
  const T* vector_;
  T first_[width];
  T second_[width];
  typename P::Dot dots_[width];
};

/// Column j of the matrix, updated, from the packet of row j on.
template <class P, class T>
void fetch_column(const T* column, Index j, Index rows, Update<T> update, T* target) {
  const T first = -conjugate(update.y1[j]);
  const T second = -conjugate(update.y2[j]);
  for (Index i = P::start_of(j); i < rows; i += P::size) {
    P entries(column + i);
    entries.add(first, typename P::Operand(update.x1 + i));
    entries.add(second, typename P::Operand(update.x2 + i));
    entries.store(target + i);
  }
}

/// y = factor y + other x, on some rows of padded vectors. Returns x^H y.
template <class P, class T>
T combine(T factor, T* y, T other, const T* x, Range rows) {
  typename P::Dot dot;
  for (Index i = P::start_of(rows.begin); i < rows.end; i += P::size) {
    const typename P::Operand operand(x + i);
    P sum;
    sum.add(factor, typename P::Operand(y + i));
    sum.add(other, operand);
    sum.store(y + i);
    dot.add(operand, sum);
  }
  return dot.total();
}

/// A Hermitian matrix as strips a packet wide, one after another. Each begins with its whole diagonal block.
template <class P, class T>
class Strips {
 public:
  /// From the lower triangle.
  Strips(const CpuContext& context, Tile<const T> a)
      : order_(ceil_div(a.rows, P::size) * P::size), data_(context.scratch<T>(offset_of(order_)).data) {
    std::fill_n(data_, offset_of(order_), T{});
    for (Index j = 0; j < a.cols; ++j) {
      T* column = from(j).data;
      for (Index i = P::start_of(j); i < j; ++i) column[i] = conjugate(a(j, i));
      std::copy_n(&a(j, j), a.rows - j, column + j);
      column[j] = real_part(column[j]);
    }
  }

  /// Column j and the rest of its strip, with the matrix's own numbers for the rows.
  Tile<T> from(Index j) const {
    const Index first = P::start_of(j);
    const Tile<T> strip{data_ + offset_of(first) - first, order_, P::size, order_ - first};
    return strip.block(0, j - first, order_, first + P::size - j);
  }

 private:
  Index offset_of(Index column) const { return column * order_ - column * (column - P::size) / 2; }

  Index order_;
  T* data_;
};

/// Makes the update on some last columns, and leaves a v as the sum of `below` and `above`.
template <class P, class T>
void update_and_multiply(const Strips<P, T>& a, Range cols, Update<T> update, const T* v, T* below,
                         T* above) {
  constexpr int width = P::columns_with(4);
  static_assert(P::size % width == 0);
  const Range groups{cols.begin / width, ceil_div(cols.end, width)};
  for (Index turn = 0; turn < groups.size(); ++turn) {
    const Index first = width * (cols.begin % 2 == 0 ? groups.begin + turn : groups.end - 1 - turn);
    const Index top = P::start_of(first);
    Group<P, width, T> group(a.from(first), first, update, v);
    std::array<T, width> factors;
    unrolled<width>([&](int j) { factors[j] = v[first + j]; });
    group.advance(top);
    for (Index i = top + P::size; i < cols.end; i += P::size) {
      P sum(below + i);
      group.advance(i, [&](int j, const P& entries) { sum.add(factors[j], typename P::Operand(entries)); });
      sum.store(below + i);
    }
    group.store_products(above + first);
  }
}

template <class P, class T>
void reduce_hermitian(const CpuContext& context, Tile<T> a, Tile<T> taus, Tile<double> diagonals) {
  const Index n = a.rows;
  const Strips<P, T> strips(context, a);
  const auto vectors = Padded<T>::zeros(context, n, 5);
  T* v = vectors.column(0);
  T* w = vectors.column(1);
  T* next_v = vectors.column(2);
  T* next_w = vectors.column(3);
  T* const above = vectors.column(4);
  for (Index j = 0; j < n; ++j, std::swap(v, next_v), std::swap(w, next_w)) {
    const Update<T> update{v, w, w, v};
    fetch_column<P>(strips.from(j).data, j, n, update, next_v);
    diagonals(j, 0) = real_part(next_v[j]);
    const Range rest{j + 1, n};
    T tau{};
    diagonals(j, 1) = rest.size() > 0 ? make_reflector(next_v, j + 1, n, tau) : 0;
    taus(0, j) = tau;
    if (rest.size() == 0) break;
    std::copy_n(next_v, n, &a(0, j));

    std::fill_n(next_w, vectors.ld, T{});
    update_and_multiply(strips, rest, update, next_v, next_w, above);
    std::fill(above + P::start_of(rest.begin), above + rest.begin, T{});
    combine<P>(tau, next_w, tau, above, rest);
    const T overlap = conjugate(combine<P>(T(1), next_w, T{}, next_v, rest));
    combine<P>(T(1), next_w, -tau * overlap / Real<T>(2), next_v, rest);
  }
}

/// product += a g, from a row and over some columns.
template <class P, class T>
void multiply_backwards(Tile<T> a, Index first_row, Range cols, const T* g, T* product) {
  for_each_group<P::columns_with(4)>(cols, true, [&]<int width>(Index first) {
    std::array<T, width> factors;
    unrolled<width>([&](int j) { factors[j] = g[first + j]; });
    for (Index i = P::start_of(first_row); i < a.rows; i += P::size) {
      P sum(product + i);
      unrolled<width>([&](int j) { sum.add(factors[j], typename P::Operand(&a(i, first + j))); });
      sum.store(product + i);
    }
  });
}

/// A step's update is a -= v y^H + x g^H, for its reflectors v from the left and g from the right. Rows that
/// are finished but share a packet with others go on being reflected, and are never read.
template <class P, class T>
void reduce_general(const CpuContext& context, Tile<T> original, Tile<T> right, Tile<T> left_taus,
                    Tile<T> right_taus, Tile<double> diagonals) {
  const Index m = original.rows;
  const Index n = original.cols;
  const auto a = Padded<T>::copy_of(context, original);
  const auto tall = Padded<T>::zeros(context, m, 3);
  const auto wide = Padded<T>::zeros(context, n, 3);
  T* v = tall.column(0);
  T* next_v = tall.column(1);
  T* const x = tall.column(2);
  T* y = wide.column(0);
  T* next_y = wide.column(1);
  T* const g = wide.column(2);
  for (Index j = 0; j < n; ++j) {
    const Update<T> update{v, y, x, g};
    const Range rest{j + 1, n};
    fetch_column<P>(a.column(j), j, m, update, next_v);
    diagonals(j, 0) = make_reflector(next_v, j, m, left_taus(0, j));
    diagonals(j, 1) = 0;
    const T tau = left_taus(0, j);
    std::copy_n(next_v, m, &original(0, j));
    if (rest.size() == 0) break;

    for_each_group<P::columns_with(4)>(rest, false, [&]<int width>(Index first) {
      Group<P, width, T> group(a.columns({first, n}), first, update, next_v);
      for (Index i = P::start_of(j); i < m; i += P::size) group.advance(i);
      group.store_products(next_y + first);
    });
    std::swap(v, next_v);
    std::swap(y, next_y);
    for (Index k = rest.begin; k < n; ++k) g[k] = conjugate(a(j, k)) - (y[k] *= tau);
    diagonals(j, 1) = make_reflector(g, j + 1, n, right_taus(0, j));
    const T sigma = right_taus(0, j);
    std::copy_n(g, n, &right(0, j));

    const T overlap = conjugate(combine<P>(T(1), y, T{}, g, rest));
    std::fill_n(x, tall.ld, T{});
    multiply_backwards<P, T>(a, j, rest, g, x);
    combine<P>(sigma, x, -sigma * overlap, v, {j, m});
  }
}

}  // namespace

template <class T>
void tridiagonalize(const CpuContext& context, Tile<T> a, Tile<T> taus, Tile<double> diagonals) {
  with_widest_vectors([&]<int bytes>() { reduce_hermitian<Packet<T, bytes>>(context, a, taus, diagonals); });
}

template <class T>
void bidiagonalize(const CpuContext& context, Tile<T> a, Tile<T> right, Tile<T> left_taus, Tile<T> right_taus,
                   Tile<double> diagonals) {
  with_widest_vectors([&]<int bytes>() {
    reduce_general<Packet<T, bytes>>(context, a, right, left_taus, right_taus, diagonals);
  });
}

#define INSTANTIATE(T)                                                                \
  template void tridiagonalize<T>(const CpuContext&, Tile<T>, Tile<T>, Tile<double>); \
  template void bidiagonalize<T>(const CpuContext&, Tile<T>, Tile<T>, Tile<T>, Tile<T>, Tile<double>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
