// BLAS and LAPACK for codelets: one thread on a CPU, the task's stream on a GPU.
#pragma once

#include <eigentile/context.hpp>
#include <type_traits>

namespace eigentile::blas {

enum class Diagonal { stored, unit };

/// c = alpha op(a) op(b) + beta c
template <Scalar T>
void gemm(const CpuContext&, Op op_a, Op op_b, std::type_identity_t<T> alpha, ConstTile<T> a, ConstTile<T> b,
          std::type_identity_t<T> beta, Tile<T> c);
template <Scalar T>
void gemm(const CudaContext&, Op op_a, Op op_b, std::type_identity_t<T> alpha, ConstTile<T> a, ConstTile<T> b,
          std::type_identity_t<T> beta, Tile<T> c);

/// One triangle of c = alpha op(a) op(a)^H + beta c
template <Scalar T>
void herk(const CpuContext&, Triangle, Op op, Real<T> alpha, ConstTile<T> a, Real<T> beta, Tile<T> c);
template <Scalar T>
void herk(const CudaContext&, Triangle, Op op, Real<T> alpha, ConstTile<T> a, Real<T> beta, Tile<T> c);

/// b = op(a)^-1 b on the left side, or b op(a)^-1 on the right, for triangular a
template <Scalar T>
void trsm(const CpuContext&, Side, Triangle, Op op, Diagonal, ConstTile<T> a, Tile<T> b);
template <Scalar T>
void trsm(const CudaContext&, Side, Triangle, Op op, Diagonal, ConstTile<T> a, Tile<T> b);

/// Cholesky factorisation in place. Fails the operation with NotPositiveDefinite if there is none.
template <Scalar T>
void potrf(const CpuContext&, Triangle, Tile<T> a);
template <Scalar T>
void potrf(const CudaContext&, Triangle, Tile<T> a);

}  // namespace eigentile::blas
