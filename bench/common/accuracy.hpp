// How wrong a result is, computed in double precision, and whether that is acceptable.
// Unlike the command line's checks, these stay on the GPU and use the vendor's GEMM: no row judges itself.
#pragma once

#include <optional>
#include <string>

#include "accuracy/ratios.hpp"
#include "bench/solvers/row.hpp"
#include "bench/solvers/solver.hpp"

namespace eigentile::bench {

using accuracy::Deviation;

struct Accuracy {
  std::optional<Deviation> residual{};
  std::optional<Deviation> orthogonality{};
};

/// Computes on the device of `a`, wherever the factors are.
template <Scalar T>
Accuracy accuracy_of(Work work, const Matrix<T>& a, const Factors<T>& factors);

/// On the host.
template <Scalar T>
Accuracy accuracy_of_eig(const Matrix<T>& a, const Matrix<Complex<T>>& values,
                         const Matrix<Complex<T>>& vectors);

Accuracy worse(const Accuracy& a, const Accuracy& b);

/// For values without vectors: the largest difference, relative to the largest value. The ratio divides by
/// the square root of `size`, because the size itself would let a large problem get away with anything.
template <std::floating_point R>
Deviation difference_between(const Matrix<R>& values, const Matrix<R>& reference, Index size);

/// Why our accuracy is not good enough, or nothing if it is.
std::string find_fault(Work work, const Accuracy& ours, const Accuracy& rival);

/// Of c as op(a) op(b) for Gaussian a and b, relative to its norm, or to the usual one if that is larger. The
/// product of their norms is so much larger that it would hide lost terms.
template <Scalar T>
Deviation error_of_product(Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, const Matrix<T>& c);
std::string find_product_fault(const Deviation& ours, const std::optional<Deviation>& rival);

}  // namespace eigentile::bench
