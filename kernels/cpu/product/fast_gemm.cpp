// A panel's transpose times a slab, as dot products of their columns where they lie. BLAS would first copy
// both, which takes as long as the product. Bound by the core's multiply-adds.
#include "kernels/product/fast_gemm.hpp"

#include "kernels/cpu/unblocked/packet.hpp"
#include "kernels/cpu/vectorize.hpp"
#include "kernels/product/blas_checks.hpp"

namespace eigentile::kernels {
namespace {

/// c += alpha a^T b, for `height` columns of a and `width` of b, with whole packets of rows.
template <class P, int height, int width, class R>
void add_dots(R alpha, Tile<const R> a, Tile<const R> b, Tile<R> c) {
  typename P::Dot dots[width][height];
  for (Index l = 0; l < a.rows; l += P::size) {
    unrolled<width>([&](int j) {
      const P right(&b(l, j));
      unrolled<height>([&](int i) { dots[j][i].add(typename P::Operand(&a(l, i)), right); });
    });
  }
  unrolled<width>([&](int j) {
    const P totals(dots[j]);
    unrolled<height>([&](int i) { c(i, j) += alpha * totals.parts[i]; });
  });
}

template <class P, class R>
void add_product(R alpha, Tile<const R> a, Tile<const R> b, Tile<R> c) {
  // So many rows of a few columns of b stay in L1.
  constexpr Index run = 64 * P::size;
  const Index whole = P::start_of(a.rows);
  for (Index first = 0; first < whole; first += run) {
    const Index rows = std::min(run, whole - first);
    for_each_group<6>({0, c.cols}, false, [&]<int width>(Index j) {
      for_each_group<4>({0, c.rows}, false, [&]<int height>(Index i) {
        add_dots<P, height, width>(alpha, a.block(first, i, rows, height), b.block(first, j, rows, width),
                                   c.block(i, j, height, width));
      });
    });
  }
}

/// False, with nothing done, for a large result, which repays the copies, or without 32 vector registers.
template <class R>
bool try_dots(const CpuContext& context, R alpha, Tile<const R> a, Tile<const R> b, R beta, Tile<R> c) {
  constexpr Index longest_side = 256;
  constexpr Index shortest_sum = 64;
  if (c.empty() || std::max(c.rows, c.cols) > longest_side || a.rows < shortest_sum) return false;
  bool is_done = false;
  with_widest_vectors([&]<int bytes>() {
    if constexpr (bytes == 64) {
      using P = Packet<R, bytes>;
      const Index whole = P::start_of(a.rows);
      const Index rest = a.rows - whole;
      blas::gemm<R>(context, Op::adjoint, Op::none, alpha, a.block(whole, 0, rest, a.cols),
                    b.block(whole, 0, rest, b.cols), beta, c);
      add_product<P>(alpha, a, b, c);
      is_done = true;
    }
  });
  return is_done;
}

}  // namespace

template <class T>
void fast_gemm(const CpuContext& context, Entries, Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a,
               ConstTile<T> b, Real<T> beta, Tile<T> c) {
  // A complex product has four times the work for each entry that is copied.
  if constexpr (!is_complex<T>) {
    check_gemm(op_a, op_b, a, b, c);
    if (op_a == Op::adjoint && op_b == Op::none && try_dots(context, alpha, a, b, beta, c)) return;
  }
  blas::gemm(context, op_a, op_b, alpha, a, b, beta, c);
}

#define INSTANTIATE(T)                                                                                \
  template void fast_gemm<T>(const CpuContext&, Entries, Op, Op, Real<T>, ConstTile<T>, ConstTile<T>, \
                             Real<T>, Tile<T>);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
