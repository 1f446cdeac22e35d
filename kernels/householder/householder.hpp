// Blocks of Householder reflectors, H = I - V T V^H.
//
// V is stored whole, with its unit diagonal and the zeros above it, and T with the zeros below its
// diagonal, so that applying H takes three plain GEMMs.
#pragma once

#include <eigentile/blas.hpp>

#include "kernels/elementwise/copy.hpp"
#include "kernels/product/fast_gemm.hpp"

namespace eigentile::kernels {

/// QR of a panel that is at least as tall as it is wide. The panel becomes V.
template <class T>
void factor_tall_panel(const CpuContext&, Tile<T> panel, Tile<T> r, Tile<T> t);
template <class T>
void factor_tall_panel(const CudaContext&, Tile<T> panel, Tile<T> r, Tile<T> t);

/// t = (I + D triu(gram, 1))^-1 D with D = diag(tau), for a Hermitian `gram`, which a CPU overwrites.
/// Reflector j's tau is `taus(j % taus.rows, j)`, which suits a row of them or a row of smaller T blocks.
template <class T>
void solve_for_block_factor(const CpuContext&, ConstTile<T> taus, Tile<T> gram, Tile<T> t);
template <class T>
void solve_for_block_factor(const CudaContext&, ConstTile<T> taus, Tile<T> gram, Tile<T> t);

/// Overwrites the upper triangle with that of the identity.
template <class T>
void make_unit_lower(const CpuContext&, Tile<T> v);
template <class T>
void make_unit_lower(const CudaContext&, Tile<T> v);

/// Overwrites the upper triangle with that of `r`, scaled.
template <class T>
void overwrite_upper(const CpuContext&, ConstTile<T> r, Tile<T> target, Scaling scaling);
template <class T>
void overwrite_upper(const CudaContext&, ConstTile<T> r, Tile<T> target, Scaling scaling);

template <class T>
void form_block_factor(const auto& context, ConstTile<T> v, ConstTile<T> taus, Tile<T> gram, Tile<T> t) {
  fast_gemm(context, Entries::any, Op::adjoint, Op::none, 1, v, v, 0, gram);
  solve_for_block_factor(context, taus, gram, t);
}

/// c = op(H) c. False, with nothing queued, unless H is narrow and c small.
template <class T>
bool try_narrow_reflectors(const CudaContext&, Op op, ConstTile<T> v, ConstTile<T> t, Tile<T> c);

/// The elements of `work` that apply_reflectors needs.
constexpr Index reflector_work(Side side, Index reflectors, Index rows, Index cols) {
  return 2 * reflectors * (side == Side::left ? cols : rows);
}

/// c = op(H) c or c op(H). `entries` describes c.
template <class T>
void apply_reflectors(const auto& context, Entries entries, Side side, Op op, ConstTile<T> v, ConstTile<T> t,
                      Tile<T> c, T* work) {
  if (c.empty() || v.empty()) return;
  constexpr bool on_gpu = std::derived_from<std::remove_cvref_t<decltype(context)>, CudaContext>;
  if constexpr (on_gpu) {
    if (side == Side::left && try_narrow_reflectors(context, op, v, t, c)) return;
  }
  const auto gemm = [&](Op op_a, Op op_b, Real<T> alpha, ConstTile<T> a, ConstTile<T> b, Real<T> beta,
                        Tile<T> target) {
    fast_gemm(context, entries, op_a, op_b, alpha, a, b, beta, target);
  };
  const Index length = side == Side::left ? c.cols : c.rows;
  const auto in_work = [&](Index number, bool tall) -> Tile<T> {
    const Index rows = tall ? length : v.cols;
    return {work + number * length * v.cols, rows, tall ? v.cols : length, rows};
  };
  // A GPU wants c as the left operand, and so forms the adjoint of V^H c.
  const bool tall = side == Side::right || on_gpu;
  const Tile<T> product = in_work(0, tall);
  const Tile<T> update = in_work(1, tall);
  if (side == Side::right) {
    gemm(Op::none, Op::none, 1, c, v, 0, product);
    gemm(Op::none, op, 1, product, t, 0, update);
    gemm(Op::none, Op::adjoint, -1, update, v, 1, c);
  } else if (on_gpu) {
    gemm(Op::adjoint, Op::none, 1, c, v, 0, product);
    gemm(Op::none, op == Op::none ? Op::adjoint : Op::none, 1, product, t, 0, update);
    gemm(Op::none, Op::adjoint, -1, v, update, 1, c);
  } else {
    gemm(Op::adjoint, Op::none, 1, v, c, 0, product);
    gemm(op, Op::none, 1, t, product, 0, update);
    gemm(Op::none, Op::none, -1, v, update, 1, c);
  }
}

template <class T>
void apply_reflectors(const auto& context, Entries entries, Side side, Op op, ConstTile<T> v, ConstTile<T> t,
                      Tile<T> c) {
  const Tile<T> work = context.template scratch<T>(reflector_work(side, v.cols, c.rows, c.cols));
  apply_reflectors(context, entries, side, op, v, t, c, work.data);
}

}  // namespace eigentile::kernels
