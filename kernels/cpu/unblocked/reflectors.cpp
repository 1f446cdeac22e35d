// Each pass over a group of columns applies one reflector, and takes their products with the next. Bound by
// stores to L1.
#include "kernels/cpu/unblocked/reflectors.hpp"

#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/unblocked/packet.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/householder/reflector.hpp"

namespace eigentile::kernels::unblocked {
namespace {

/// No group is wider.
constexpr Index widest_group = 8;
/// Sums go in runs of so many packets. The rounding errors of a constant column all have one sign.
constexpr Index longest_run = 64;

/// c += v factors^T if it `updates`, and then products = c^T conj(next) if it `multiplies`.
template <class P, int width, bool updates, bool multiplies, class T>
void pass(Tile<T> c, Index first_row, const T* v, const T* factors, const T* next, P& products) {
  products = {};
  for (Index i = P::start_of(first_row); i < c.rows;) {
    typename P::Dot dots[width];
    T own[width];
    // GCC would otherwise keep the factors in registers twice, as scalars and broadcast, and spill the sums.
    asm("" : : "r"(factors) : "memory");
    if constexpr (updates) unrolled<width>([&](int j) { own[j] = factors[j]; });
    for (const Index end = std::min(i + longest_run * P::size, c.rows); i < end; i += P::size) {
      const typename P::Operand x(v + i);
      const typename P::Operand y(next + i);
      unrolled<width>([&](int j) {
        P entries(&c(i, j));
        if constexpr (updates) {
          entries.add(own[j], x);
          entries.store(&c(i, j));
        }
        if constexpr (multiplies) dots[j].add(y, entries);
      });
    }
    if constexpr (multiplies) products.parts += P(dots).parts;
  }
}

template <class P, int width, class T>
void apply_to_group(Op op, const Reflectors<T>& h, Tile<T> c) {
  const Index step = op == Op::none ? -1 : 1;
  const Index last = op == Op::none ? 0 : h.v.cols - 1;
  Index k = h.v.cols - 1 - last;
  T factors[P::size]{};
  P products;
  pass<P, width, false, true>(c, k + h.shift, h.v.column(k), factors, h.v.column(k), products);
  for (;; k += step) {
    P scaled;
    scaled.add(op == Op::none ? -h.taus[k] : -conjugate(h.taus[k]), typename P::Operand(products));
    scaled.store(factors);
    if (k == last) break;
    pass<P, width, true, true>(c, std::min(k, k + step) + h.shift, h.v.column(k), factors,
                               h.v.column(k + step), products);
  }
  pass<P, width, true, false>(c, k + h.shift, h.v.column(k), factors, h.v.column(k), products);
}

template <class P, class T>
Real<T> sum_of_squares(const T* column, Range rows) {
  Real<T> sum = 0;
  for (Index i = P::start_of(rows.begin); i < rows.end;) {
    typename P::Vector squares{};
    for (const Index end = std::min(i + longest_run * P::size, rows.end); i < end; i += P::size) {
      const P entries(column + i);
      squares += entries.parts * entries.parts;
    }
    sum += P::Register::sum(squares);
  }
  return sum;
}

/// For columns that all earlier reflectors have met.
template <class T>
void factor_group(const Reflectors<T>& h, Range cols, Tile<T> r) {
  if (cols.size() > 1) {
    const Index middle = cols.end - cols.size() / 2;
    factor_group(h, {cols.begin, middle}, r);
    apply(Op::adjoint, h.part({cols.begin, middle}), h.v.columns({middle, cols.end}));
    return factor_group(h, {middle, cols.end}, r);
  }
  const Index j = cols.begin;
  std::fill_n(std::copy_n(h.v.column(j), j, &r(0, j)), r.rows - j, T{});
  r(j, j) = make_reflector(h.v.column(j), j, h.v.rows, h.taus[j]);
}

}  // namespace

template <class T>
Real<T> make_reflector(T* column, Index head, Index rows, T& tau) {
  using namespace lapack;
  T alpha = column[head];
  std::fill_n(column, head + 1, T{});
  with_widest_vectors([&]<int bytes>() {
    using P = Packet<T, bytes>;
    const Real<T> tail = sum_of_squares<P>(column, {head, rows});
    if (!is_safe_square(tail) || !is_safe_square(tail + squared_magnitude(alpha)))
      return for_type<T>(slarfg_, dlarfg_, clarfg_, zlarfg_)(Int(rows - head), &alpha, column + head + 1,
                                                             Int(1), &tau);
    const Reflector<T> h = kernels::make_reflector(alpha, tail);
    alpha = h.beta;
    tau = h.tau;
    for (Index i = P::start_of(head); i < rows; i += P::size) {
      P scaled;
      scaled.add(h.scale, typename P::Operand(column + i));
      scaled.store(column + i);
    }
  });
  column[head] = 1;
  return real_part(alpha);
}

template <class T>
void apply(Op op, const Reflectors<T>& h, Padded<T> c) {
  if (h.v.empty()) return;
  with_widest_vectors([&]<int bytes>() {
    using P = Packet<T, bytes>;
    for_each_group<P::columns_with(2)>({0, c.cols}, false, [&]<int width>(Index first) {
      apply_to_group<P, width, T>(op, h, c.columns({first, first + width}));
    });
  });
}

template <class T>
Reflectors<T> factor_qr(const CpuContext& context, Padded<T> a, Tile<T> r) {
  const Index count = std::min(a.rows, a.cols);
  const Reflectors<T> h{a.columns({0, count}), context.scratch<T>(count).data};
  for (Index first = 0; first < count; first += widest_group) {
    const Range cols{first, std::min(first + widest_group, count)};
    apply(Op::adjoint, h.part({0, first}), a.columns(cols));
    factor_group(h, cols, r);
  }
  const Padded<T> rest = a.columns({count, a.cols});
  apply(Op::adjoint, h, rest);
  rest.copy_to(r.block(0, count, count, rest.cols));
  return h;
}

template <class T>
void form_q(const CpuContext& context, const Reflectors<T>& h, Tile<T> q) {
  const Padded<T> group(context, q.rows, std::min(widest_group, q.cols));
  for (Index first = 0; first < q.cols; first += group.cols) {
    const Index width = std::min(group.cols, q.cols - first);
    std::fill_n(group.data, group.ld * width, T{});
    for (Index j = 0; j < width; ++j) group(first + j, j) = 1;
    // The later reflectors leave these columns of the identity alone.
    apply(Op::none, h.part({0, std::min(first + width - h.shift, h.v.cols)}), group.columns({0, width}));
    group.copy_to(q.block(0, first, q.rows, width));
  }
}

#define INSTANTIATE(T)                                                        \
  template Real<T> make_reflector<T>(T*, Index, Index, T&);                   \
  template void apply<T>(Op, const Reflectors<T>&, Padded<T>);                \
  template Reflectors<T> factor_qr<T>(const CpuContext&, Padded<T>, Tile<T>); \
  template void form_q<T>(const CpuContext&, const Reflectors<T>&, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::unblocked
