// The same product for every member of a chunk, in one call of cuBLAS.
#pragma once

#include "kernels/product/strided_gemm.hpp"

namespace eigentile::kernels::batch {

/// c = op(a) b, or c += op(a) b. The tiles are the first member's.
template <class T>
void multiply_members(const CudaContext& context, const MemberAxis& members, Op op, ConstTile<T> a,
                      ConstTile<T> b, Tile<T> c, bool accumulate = false) {
  if (c.empty()) return;
  const BlasOp flag = op == Op::none ? BlasOp::none : (is_complex<T> ? BlasOp::adjoint : BlasOp::transpose);
  gemm(context, BlasProduct<T>{{a.data, a.ld, flag}, {b.data, b.ld}, b.rows, c, accumulate}, members);
}

}  // namespace eigentile::kernels::batch
