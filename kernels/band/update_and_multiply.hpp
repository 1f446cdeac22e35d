// A reduction's pass over its trailing matrix. The update by one panel is put off until the next panel is
// known, so that the same pass can multiply by that. V has at most `band_width` columns.
#pragma once

#include <eigentile/blas.hpp>

namespace eigentile::kernels {

/// The matrix x - f g^H with x = op(c), whose update is still to be made. f and g have from zero to twice
/// `band_width` columns.
template <class T>
struct Trailing {
  Op op;
  Tile<T> c;
  Tile<const T> f;
  Tile<const T> g;
};

/// Makes the update, and then y = x v or y += x v.
template <class T>
void update_and_multiply(const CpuContext&, Trailing<T> x, ConstTile<T> v, bool accumulate, Tile<T> y);
template <class T>
void update_and_multiply(const CudaContext&, Trailing<T> x, ConstTile<T> v, bool accumulate, Tile<T> y);

/// Makes the update, and then y = x V T, so that x H = x - y V^H for H = I - V T V^H. That next update is
/// made only in the first `band_width` columns of x, which are the next panel.
template <class T>
void update_and_reflect(const CpuContext&, Trailing<T> x, ConstTile<T> v, ConstTile<T> t, Tile<T> y);
template <class T>
void update_and_reflect(const CudaContext&, Trailing<T> x, ConstTile<T> v, ConstTile<T> t, Tile<T> y);

/// The update alone, by GEMM.
template <class T>
void make_update(const auto& context, const Trailing<T>& x) {
  const bool direct = x.op == Op::none;
  if (!x.f.empty())
    blas::gemm(context, Op::none, Op::adjoint, -1, direct ? x.f : x.g, direct ? x.g : x.f, 1, x.c);
}

}  // namespace eigentile::kernels
