// Bound by the scalar updates of rows, and for small orders by the latency of one bulge after another.
#include "kernels/cpu/batch/schur.hpp"

#include "kernels/batch/francis.hpp"
#include "kernels/cpu/unblocked/packet.hpp"
#include "kernels/cpu/unblocked/reflectors.hpp"
#include "kernels/cpu/vectorize.hpp"

namespace eigentile::kernels::batch {
namespace {

/// a = a (I - tau v v^H), for a v that is zero before `first`. A few packets of rows at a time.
template <class P, class T>
void reflect_from_right(Padded<T> a, Index first, const T* v, T tau) {
  for_each_group<4>({0, ceil_div(a.rows, P::size)}, false, [&]<int height>(Index packet) {
    const auto at = [&](int k, Index j) { return a.column(j) + (packet + k) * P::size; };
    P products[height];
    for (Index j = first; j < a.cols; ++j)
      unrolled<height>([&](int k) { products[k].add(v[j], typename P::Operand(at(k, j))); });
    for (Index j = first; j < a.cols; ++j) {
      const T factor = -tau * conjugate(v[j]);
      unrolled<height>([&](int k) {
        P entries(at(k, j));
        entries.add(factor, typename P::Operand(products[k]));
        entries.store(at(k, j));
      });
    }
  });
}

template <class T>
void reduce_to_hessenberg(const CpuContext& context, Padded<T> a, Padded<T> z) {
  const Index n = a.rows;
  const unblocked::Reflectors<T> q{Padded<T>(context, n, std::max<Index>(n - 2, 0)),
                                   context.scratch<T>(n).data, 1};
  for (Index j = 0; j < q.v.cols; ++j) {
    std::copy_n(a.column(j), n, q.v.column(j));
    a(j + 1, j) = unblocked::make_reflector(q.v.column(j), j + 1, n, q.taus[j]);
    std::fill(&a(j + 2, j), &a(n, j), T{});
    with_widest_vectors(
        [&]<int bytes>() { reflect_from_right<Packet<T, bytes>>(a, j + 1, q.v.column(j), q.taus[j]); });
    unblocked::apply(Op::adjoint, q.part({j, j + 1}), a.columns({j + 1, n}));
  }
  if (!z.empty()) unblocked::form_q(context, q, z);
}

/// The bulge's reflector from the right, on the packets that hold some rows of the columns from k on.
template <class P, bool has_third, class T>
void reflect_columns(const Bulge<T> bulge, const Padded<T> a, Index k, Range rows) {
  using Operand = typename P::Operand;
  const T first = -bulge.reflector.tau;
  const T second = first * conjugate(bulge.second);
  const T third = first * conjugate(bulge.third);
  for (Index i = P::start_of(rows.begin); i < rows.end; i += P::size) {
    P x(&a(i, k));
    P y(&a(i, k + 1));
    P z = has_third ? P(&a(i, k + 2)) : P();
    P sum = x;
    sum.add(bulge.second, Operand(y));
    if constexpr (has_third) sum.add(bulge.third, Operand(z));
    const Operand product(sum);
    x.add(first, product);
    y.add(second, product);
    z.add(third, product);
    x.store(&a(i, k));
    y.store(&a(i, k + 1));
    if constexpr (has_third) z.store(&a(i, k + 2));
  }
}

template <class P, class T>
void francis_sweep(const Padded<T> h, const Padded<T> z, int low, int high, Shifts<T> shifts) {
  const Index top = z.empty() ? low : 0;
  const Index end = z.empty() ? high + 1 : h.cols;
  const auto step = [&]<bool has_third>(int k) {
    Bulge<T> bulge =
        k == low ? first_bulge(h, low, shifts)
                 : Bulge<T>(h(k, k - 1), h(k + 1, k - 1), has_third ? h(k + 2, k - 1) : T{}, has_third);
    bulge.has_third = has_third;
    for (Index i = 0; k > low && i < (has_third ? 3 : 2); ++i)
      h(k + i, k - 1) = i == 0 ? bulge.reflector.beta : 0;
    for (Index j = k; j < end; ++j) bulge.template apply<Side::left>(&h(k, j), 1);
    reflect_columns<P, has_third>(bulge, h, k, {top, std::min(k + 3, high) + 1});
    if (!z.empty()) reflect_columns<P, has_third>(bulge, z, k, {0, z.rows});
  };
  for (int k = low; k + 1 < high; ++k) step.template operator()<true>(k);
  step.template operator()<false>(high - 1);
}

template <class T>
Real<T> largest_entry(Tile<T> a) {
  Real<T> largest = 0;
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) largest = std::max(largest, size_of(a(i, j)));
  }
  return largest;
}

}  // namespace

template <class T>
bool reduce_to_schur(const CpuContext& context, Padded<T> a, Padded<T> z) {
  using R = Real<T>;
  reduce_to_hessenberg(context, a, z);
  int sweeps_left = most_sweeps(static_cast<int>(a.rows));
  int stalled = 0;
  for (int low = 0, high = static_cast<int>(a.rows) - 1; high > 0;) {
    const int order = high - low + 1;
    const R norm = stalled < patience ? 0 : largest_entry(a.block(low, low, order, order));
    const R floor = std::max(std::numeric_limits<R>::epsilon() * norm, least_safe_square<R>);
    low = high;
    while (low > 0 && size_of(a(low, low - 1)) > floor && !is_negligible<T>(a, low, high)) --low;
    if (low > 0) a(low, low - 1) = 0;
    if (high - low < 2) {
      high = low - 1;
      stalled = 0;
      continue;
    }
    if (sweeps_left-- == 0) return false;
    const Shifts<T> shifts = choose_shifts<T, Complex<T>>(a, low, high, stalled++);
    with_widest_vectors([&]<int bytes>() { francis_sweep<Packet<T, bytes>>(a, z, low, high, shifts); });
  }
  return true;
}

#define INSTANTIATE(T) template bool reduce_to_schur<T>(const CpuContext&, Padded<T>, Padded<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
