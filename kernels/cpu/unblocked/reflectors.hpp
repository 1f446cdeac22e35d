// Householder reflectors one by one, for matrices that a core's cache holds. There, a few columns that stay
// in L1 while all reflectors pass over them run about as fast as GEMM, and need no blocks or calls of BLAS.
#pragma once

#include "kernels/cpu/unblocked/padded.hpp"

namespace eigentile::kernels::unblocked {

/// The product of I - taus[j] v_j v_j^H, in order. Column j of `v` is zero above its one in row j + `shift`.
template <class T>
struct Reflectors {
  Padded<T> v;
  T* taus = nullptr;
  Index shift = 0;

  Reflectors part(Range range) const { return {v.columns(range), taus + range.begin, shift + range.begin}; }
};

/// As LAPACK's larfg, for the rows of a padded column from `head` on. The column becomes v, and beta is
/// returned.
template <class T>
Real<T> make_reflector(T* column, Index head, Index rows, T& tau);

/// c = op(h) c
template <class T>
void apply(Op op, const Reflectors<T>& h, Padded<T> c);

/// The first columns of `a` become the reflectors. `r` has their number of rows or more.
template <class T>
Reflectors<T> factor_qr(const CpuContext&, Padded<T> a, Tile<T> r);

/// The first columns of the product.
template <class T>
void form_q(const CpuContext&, const Reflectors<T>& h, Tile<T> q);

}  // namespace eigentile::kernels::unblocked
