#include "bench/common/accuracy.hpp"

#include <algorithm>
#include <limits>
#include <sstream>

#include "bench/common/matrices.hpp"
#include "bench/rivals/gemm.hpp"

namespace eigentile::bench {
namespace {

constexpr double eig_ratio_limit = 20;
constexpr double qr_ratio_limit = 30;
constexpr double spectral_ratio_limit = 50;
constexpr double product_ratio_limit = 2;
// The ratios accept almost anything at a million rows, so an error must also be near the rival's, or tiny.
constexpr double most_times_the_rival = 10;
constexpr double negligible_epsilons = 20;

template <class T>
using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;

Op adjoint_of(Op op) { return op == Op::none ? Op::adjoint : Op::none; }

template <class T>
Deviation deviation(double relative_error, double size) {
  const double epsilons = relative_error / std::numeric_limits<Real<T>>::epsilon();
  return {epsilons, epsilons / size};
}

template <class T>
Matrix<Wide<T>> wide_copy(const Matrix<T>& a) {
  return make_matrix<Wide<T>>(a.rows(), a.cols(), a.device(), CopyOf{a});
}

template <class T>
void subtract_product(Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, const Matrix<T>& c) {
  gemm(T{-1}, op_a, a, op_b, b, T{1}, c);
}

template <class T>
Deviation residual(const Matrix<T>& a, const Factors<T>& factors, Index size) {
  const auto left = wide_copy(factors.left);
  if (factors.values.size() > 0) fill(left, ScaledColumnsOf{left, factors.values});
  const auto difference = wide_copy(a);
  subtract_product(Op::none, left, factors.right_op, wide_copy(factors.right), difference);
  return deviation<T>(one_norm(difference) / one_norm(a), static_cast<double>(size));
}

/// Of the columns of op(q).
template <class T>
Deviation loss_of_orthogonality(Op op, const Matrix<T>& q) {
  const Index count = op == Op::none ? q.cols() : q.rows();
  const Index length = op == Op::none ? q.rows() : q.cols();
  const auto wide = wide_copy(q);
  const auto difference = make_matrix<Wide<T>>(count, count, q.device(), Identity{});
  subtract_product(adjoint_of(op), wide, op, wide, difference);
  return deviation<T>(one_norm(difference), static_cast<double>(length));
}

std::string find_fault(std::string_view measure, const std::optional<Deviation>& ours,
                       const std::optional<Deviation>& rival, double ratio_limit) {
  if (!ours) return {};
  std::ostringstream fault;
  fault.precision(3);
  if (std::isnan(ours->ratio) || ours->ratio > ratio_limit) {
    fault << measure << " ratio " << ours->ratio << " is not within " << ratio_limit;
  } else if (rival && ours->epsilons > negligible_epsilons &&
             ours->epsilons > most_times_the_rival * rival->epsilons) {
    fault << measure << " of " << ours->epsilons << " epsilon against the rival's " << rival->epsilons;
  }
  return fault.str();
}

}  // namespace

template <Scalar T>
Accuracy accuracy_of(Work work, const Matrix<T>& a, const Factors<T>& factors) {
  const Device device = a.device();
  const Factors<T> here{on(device, factors.left), on(device, factors.values), on(device, factors.right),
                        factors.right_op};
  Deviation loss = loss_of_orthogonality(Op::none, here.left);
  if (work == Work::svd) {
    const Deviation right = loss_of_orthogonality(adjoint_of(here.right_op), here.right);
    loss = {worse(loss.epsilons, right.epsilons), worse(loss.ratio, right.ratio)};
  }
  return {residual(a, here, is_qr(work) ? a.rows() : std::max(a.rows(), a.cols())), loss};
}

template <Scalar T>
Accuracy accuracy_of_eig(const Matrix<T>& a, const Matrix<Complex<T>>& values,
                         const Matrix<Complex<T>>& vectors) {
  const auto wide = wide_copy(vectors);
  const auto difference = wide_copy(vectors);
  for (Index k = 0; k < difference.size(); ++k) difference[k] *= values[k / a.rows()];
  subtract_product(Op::none, make_matrix<Complex<double>>(a.rows(), a.cols(), {}, CopyOf{a}), Op::none, wide,
                   difference);
  return {deviation<T>(one_norm(difference) / (one_norm(a) * one_norm(wide)), static_cast<double>(a.rows()))};
}

Accuracy worse(const Accuracy& a, const Accuracy& b) {
  const auto of = [](const std::optional<Deviation>& x, const std::optional<Deviation>& y) {
    if (!x || !y) return x ? x : y;
    return std::optional(Deviation{worse(x->epsilons, y->epsilons), worse(x->ratio, y->ratio)});
  };
  return {of(a.residual, b.residual), of(a.orthogonality, b.orthogonality)};
}

template <std::floating_point R>
Deviation difference_between(const Matrix<R>& values, const Matrix<R>& reference, Index size) {
  const Matrix<R> ours = on(Device::host(), values);
  const Matrix<R> theirs = on(Device::host(), reference);
  double difference = 0;
  double largest = 0;
  for (Index i = 0; i < theirs.size(); ++i) {
    difference = worse(difference, std::abs(static_cast<double>(ours[i]) - theirs[i]));
    largest = worse(largest, std::abs(theirs[i]));
  }
  return deviation<R>(difference / largest, std::sqrt(size));
}

std::string find_fault(Work work, const Accuracy& ours, const Accuracy& rival) {
  const double limit =
      work == Work::eig ? eig_ratio_limit : (is_qr(work) ? qr_ratio_limit : spectral_ratio_limit);
  const std::string fault = find_fault("residual", ours.residual, rival.residual, limit);
  return fault.empty() ? find_fault("orthogonality", ours.orthogonality, rival.orthogonality, limit) : fault;
}

template <Scalar T>
Deviation error_of_product(Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, const Matrix<T>& c) {
  const auto depth = static_cast<double>(op_a == Op::none ? a.cols() : a.rows());
  const auto difference = wide_copy(c);
  subtract_product(op_a, wide_copy(a), op_b, wide_copy(b), difference);
  const double usual_norm = static_cast<double>(c.rows()) * std::sqrt(depth);
  return deviation<T>(one_norm(difference) / std::max(one_norm(c), usual_norm), depth);
}

std::string find_product_fault(const Deviation& ours, const std::optional<Deviation>& rival) {
  return find_fault("error", ours, rival, product_ratio_limit);
}

#define EIGENTILE_INSTANTIATE(T)                                                                             \
  template Accuracy accuracy_of(Work, const Matrix<T>&, const Factors<T>&);                                  \
  template Accuracy accuracy_of_eig(const Matrix<T>&, const Matrix<Complex<T>>&, const Matrix<Complex<T>>&); \
  template Deviation error_of_product(Op, const Matrix<T>&, Op, const Matrix<T>&, const Matrix<T>&);
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)
#define EIGENTILE_INSTANTIATE_REAL(R) \
  template Deviation difference_between(const Matrix<R>&, const Matrix<R>&, Index);
EIGENTILE_FOR_EACH_REAL(EIGENTILE_INSTANTIATE_REAL)

}  // namespace eigentile::bench
