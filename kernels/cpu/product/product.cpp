#include "kernels/product/product.hpp"

#include "kernels/cpu/lapack.hpp"
#include "kernels/cpu/unrolled.hpp"
#include "kernels/product/skinny.hpp"
#include "kernels/product/strided_gemm.hpp"

namespace eigentile::kernels {
namespace {

using namespace lapack;

/// Up to this many multiplications, a call of BLAS costs more than the product.
constexpr double tiny_product = 128;
constexpr Index packed_block_bytes = Index{1} << 20;

Flag flag(BlasOp op) { return op == BlasOp::none ? "N" : (op == BlasOp::transpose ? "T" : "C"); }

/// y += op(a) x, where op(a) is rows x cols.
template <class T>
void gemv(const BlasOperand<T>& a, Index rows, Index cols, const T* x, Index x_stride, T* y, Index y_stride) {
  if (a.op != BlasOp::none) std::swap(rows, cols);
  const T one = 1;
  for_type<T>(sgemv_, dgemv_, cgemv_, zgemv_)(flag(a.op), Int(rows), Int(cols), &one, a.data, Int(a.ld), x,
                                              Int(x_stride), &one, y, Int(y_stride));
}

template <class T>
void multiply_directly(const Product<T>& product) {
  for (Index j = 0; j < product.c.cols; ++j) {
    for (Index i = 0; i < product.c.rows; ++i) multiply_entry(product, i, j);
  }
}

/// Up to it, a's loops are unrolled and it stays in registers.
constexpr int largest_unrolled_side = 4;

template <int rows, int depth, class T>
void multiply_unrolled(const Product<T>& first, const MemberAxis& axis) {
  for (Index k = 0; k < axis.extent; ++k) {
    const auto [a, b, c, accumulate] = member_of(first, axis, k);
    T left[depth][rows];
    unrolled<rows * depth>([&](int e) { left[e / rows][e % rows] = value_of(a, a(e % rows, e / rows)); });
    for (Index j = 0; j < c.cols; ++j) {
      T sums[rows];
      unrolled<rows>([&](int i) { sums[i] = accumulate ? c(i, j) : T{}; });
      unrolled<depth>([&](int l) {
        const T right = value_of(b, b(l, j));
        unrolled<rows>([&](int i) { sums[i] += left[l][i] * right; });
      });
      unrolled<rows>([&](int i) { c(i, j) = sums[i]; });
    }
  }
}

template <class T>
void multiply_tiny(const Product<T>& first, MemberAxes axes) {
  if (axes.empty() || std::max(first.c.rows, first.depth()) > largest_unrolled_side)
    return for_each_member(first, axes, multiply_directly<T>);
  unrolled<largest_unrolled_side * largest_unrolled_side>([&]<int shape>(std::integral_constant<int, shape>) {
    constexpr int rows = 1 + shape % largest_unrolled_side;
    constexpr int depth = 1 + shape / largest_unrolled_side;
    if (rows != first.c.rows || depth != first.depth()) return;
    for_each_member(first, axes.subspan(1),
                    [&](const Product<T>& each) { multiply_unrolled<rows, depth>(each, axes[0]); });
  });
}

}  // namespace

template <class T>
void gemm(const CpuContext& context, const BlasProduct<T>& product) {
  const auto& [a, b, depth, c, accumulate] = product;
  // GEMM would pack the whole matrix for the sake of one vector.
  const bool times_column = c.cols == 1 && b.op != BlasOp::adjoint;
  const bool row_times = c.rows == 1 && a.op != BlasOp::adjoint && b.op != BlasOp::adjoint;
  if (times_column || row_times) {
    if (!accumulate) fill(context, c);
    if (times_column) return gemv(a, c.rows, depth, b.data, b.op == BlasOp::none ? 1 : b.ld, c.data, 1);
    return gemv<T>({b.data, b.ld, b.op == BlasOp::none ? BlasOp::transpose : BlasOp::none}, c.cols, depth,
                   a.data, a.op == BlasOp::none ? a.ld : 1, c.data, c.ld);
  }
  const T alpha = 1;
  const T beta = accumulate ? 1 : 0;
  for_type<T>(sgemm_, dgemm_, cgemm_, zgemm_)(flag(a.op), flag(b.op), Int(c.rows), Int(c.cols), Int(depth),
                                              &alpha, a.data, Int(a.ld), b.data, Int(b.ld), &beta, c.data,
                                              Int(c.ld));
}

template <class T>
void multiply(const CpuContext& context, const Product<T>& first, MemberAxes axes) {
  if (has_long_inner(first)) return multiply_long_inner(context, first, axes);
  if (has_long_outer(first)) return multiply_long_outer(context, first, axes);
  if (first.multiplications() <= tiny_product) return multiply_tiny(first, axes);
  for_each_member(first, axes,
                  StridedGemm(context, first, packed_block_bytes, std::numeric_limits<int>::max()));
}

template <class T>
void add_terms(const CpuContext& context, ConstTile<T> terms, Tile<T> sum, bool accumulate) {
  if (!accumulate) fill(context, sum);
  for (Index j = 0; j < terms.cols; ++j) {
    T* column = &sum(0, j % sum.cols);
    for (Index i = 0; i < sum.rows; ++i) column[i] += terms(i, j);
  }
}

#define INSTANTIATE(T)                                                         \
  template void multiply<T>(const CpuContext&, const Product<T>&, MemberAxes); \
  template void add_terms<T>(const CpuContext&, ConstTile<T>, Tile<T>, bool);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels
