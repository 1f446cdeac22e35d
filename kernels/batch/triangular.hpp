// Cholesky factors and triangular systems of every member of a chunk, under the rules of solvers.hpp.
#pragma once

#include <eigentile/blas.hpp>

#include "kernels/batch/members.hpp"
#include "kernels/batch/status_row.hpp"

namespace eigentile::kernels::batch {

/// Reads the lower triangle of a, and gives its factor in `triangle`, with zeros in the other.
template <class T>
void cholesky(const CpuContext&, const Members<T>& a, Triangle triangle, Packed<T> factor, StatusRow);
template <class T>
void cholesky(const CudaContext&, const Members<T>& a, Triangle triangle, Packed<T> factor, StatusRow);

/// x = op(r)^-1 b. It reads the upper triangle of r.
template <class T>
void solve_triangular(const CpuContext&, Op op, blas::Diagonal, const Members<T>& r, const Members<T>& b,
                      Packed<T> x, StatusRow);
template <class T>
void solve_triangular(const CudaContext&, Op op, blas::Diagonal, const Members<T>& r, const Members<T>& b,
                      Packed<T> x, StatusRow);

/// A Hermitian-definite pencil (a, b) as a standard problem.
template <class T>
struct StandardForm {
  /// LAPACK's: 1 for a x = w b x, 2 for a b x = w x, and 3 for b a x = w x.
  int type;
  /// b = r^H r
  Packed<T> r;
  /// r^-H a r^-1 for the first type, and otherwise r a r^H. Zero for a member that has failed.
  Packed<T> c;
  /// As large as c. The first type needs none.
  Packed<T> work;
  Status* statuses;
};

/// Reads the lower triangles.
template <class T>
void reduce_pencil(const CpuContext&, const Members<T>& a, const Members<T>& b, StandardForm<T>);
template <class T>
void reduce_pencil(const CudaContext&, const Members<T>& a, const Members<T>& b, StandardForm<T>);

/// Turns eigenvectors of c into those of the pencil, and passes on the failures of the reduction.
template <class T>
void restore_vectors(const CpuContext&, StandardForm<T>, Index count, Packed<T> vectors, StatusRow);
template <class T>
void restore_vectors(const CudaContext&, StandardForm<T>, Index count, Packed<T> vectors, StatusRow);

/// For one matrix, whose status it sets to `singular` if the diagonal has a zero and nothing else has failed.
template <class T>
void check_diagonal(const CpuContext&, Tile<const T> r, StatusRow);
template <class T>
void check_diagonal(const CudaContext&, Tile<const T> r, StatusRow);

}  // namespace eigentile::kernels::batch
