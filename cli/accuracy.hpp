// LAPACK's test ratios for a result, in the 1-norm. They are computed in double precision, with the
// library's matmul, so they keep to the budget and use the GPU as the solvers do.
#pragma once

#include <eigentile/eig.hpp>
#include <eigentile/eigh.hpp>
#include <eigentile/polar.hpp>
#include <eigentile/qr.hpp>
#include <eigentile/svd.hpp>
#include <optional>
#include <string>
#include <vector>

namespace eigentile::cli {

struct Ratio {
  std::string name;
  std::string formula;
  double value = 0;
  std::optional<double> limit{};
  /// In a batch, the index of the member whose ratio this is.
  std::string member{};

  bool passes() const { return !limit || value < *limit; }
};

/// Takes each of `ratios` that is worse than its counterpart: one that fails, or else a larger one.
void keep_worst(std::vector<Ratio>& worst, const std::vector<Ratio>& ratios);

/// `a` holds both triangles.
template <Scalar T>
std::vector<Ratio> eigh_ratios(const Matrix<T>& a, const Eigh<T>& result);
template <Scalar T>
Ratio pencil_ratio(const Matrix<T>& a, const Matrix<T>& b, int type, const Eigh<T>& result);
template <Scalar T>
std::vector<Ratio> eig_ratios(const Matrix<T>& a, const Eig<T>& result);
template <Scalar T>
std::vector<Ratio> svd_ratios(const Matrix<T>& a, const Svd<T>& result);
template <Scalar T>
std::vector<Ratio> polar_ratios(const Matrix<T>& a, const Polar<T>& result);
template <Scalar T>
std::vector<Ratio> qr_ratios(const Matrix<T>& a, const Qr<T>& result);
template <Scalar T>
Ratio lstsq_ratio(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x);

/// The squared 2-norm of each column of b - a x, as a column.
template <Scalar T>
Matrix<double> residual_sums_of_squares(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x);

}  // namespace eigentile::cli
