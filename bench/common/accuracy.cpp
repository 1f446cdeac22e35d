#include "bench/common/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "bench/common/matrices.hpp"
#include "bench/rivals/gemm.hpp"

namespace eigentile::bench {
namespace {

using accuracy::deviation, accuracy::Wide;

constexpr double product_ratio_limit = 2;
// The ratios accept almost anything at a million rows, so an error must also be near the rival's, or tiny.
constexpr double most_times_the_rival = 10;
constexpr double negligible_epsilons = 20;

template <class T>
Matrix<Wide<T>> wide_copy(const Matrix<T>& a) {
  return make_matrix<Wide<T>>(a.rows(), a.cols(), a.device(), CopyOf{a});
}

/// Where the matrices are, with the vendor's product.
struct Arithmetic {
  template <class W>
  static Matrix<W> identity(Index order, Device device) {
    return make_matrix<W>(order, order, device, Identity{});
  }
  template <class W>
  static void subtract_product(Op op_a, const Matrix<W>& a, Op op_b, const Matrix<W>& b, const Matrix<W>& c) {
    gemm(W{-1}, op_a, a, op_b, b, W{1}, c);
  }
  static double one_norm(const Entries& a) { return bench::one_norm(a); }
};

template <class T>
Deviation residual(const Matrix<T>& a, const Factors<T>& factors, Index size) {
  const auto left = wide_copy(factors.left);
  if (factors.values.size() > 0) fill(left, ScaledColumnsOf{left, factors.values});
  return accuracy::residual<T, Arithmetic>(wide_copy(a), left, factors.right_op, wide_copy(factors.right),
                                           one_norm(a), size);
}

/// Of the columns of op(q).
template <class T>
Deviation loss_of_orthogonality(Op op, const Matrix<T>& q) {
  return accuracy::orthogonality<T, Arithmetic>(op, wide_copy(q));
}

std::string find_fault(std::string_view measure, const std::optional<Deviation>& ours,
                       const std::optional<Deviation>& rival, double ratio_limit) {
  if (!ours) return {};
  if (std::isnan(ours->ratio) || ours->ratio > ratio_limit)
    return fmt::format("{} ratio {:.3g} is not within {}", measure, ours->ratio, ratio_limit);
  if (rival && ours->epsilons > negligible_epsilons &&
      ours->epsilons > most_times_the_rival * rival->epsilons)
    return fmt::format("{} of {:.3g} epsilon against the rival's {:.3g}", measure, ours->epsilons,
                       rival->epsilons);
  return {};
}

}  // namespace

template <Scalar T>
Accuracy accuracy_of(Work work, const Matrix<T>& a, const Factors<T>& factors) {
  const Device device = a.device();
  const Factors<T> here{on(device, factors.left), on(device, factors.values), on(device, factors.right),
                        factors.right_op};
  Deviation loss = loss_of_orthogonality(Op::none, here.left);
  if (work == Work::svd) {
    const Deviation right = loss_of_orthogonality(accuracy::adjoint_of(here.right_op), here.right);
    loss = {worse(loss.epsilons, right.epsilons), worse(loss.ratio, right.ratio)};
  }
  return {residual(a, here, is_qr(work) ? a.rows() : std::max(a.rows(), a.cols())), loss};
}

template <Scalar T>
Accuracy accuracy_of_eig(const Matrix<T>& a, const Matrix<Complex<T>>& values,
                         const Matrix<Complex<T>>& vectors) {
  const auto wide = wide_copy(vectors);
  const auto scaled = wide_copy(vectors);
  for (Index k = 0; k < scaled.size(); ++k) scaled[k] *= values[k / a.rows()];
  const auto input = make_matrix<Complex<double>>(a.rows(), a.cols(), {}, CopyOf{a});
  return {accuracy::eig_residual<T, Arithmetic>(input, one_norm(a), wide, scaled)};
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
  return deviation<R>(difference, largest, std::sqrt(size));
}

std::string find_fault(Work work, const Accuracy& ours, const Accuracy& rival) {
  const double limit =
      work == Work::eig ? accuracy::eig_limit : (is_qr(work) ? accuracy::qr_limit : accuracy::spectral_limit);
  const std::string fault = find_fault("residual", ours.residual, rival.residual, limit);
  return fault.empty() ? find_fault("orthogonality", ours.orthogonality, rival.orthogonality, limit) : fault;
}

template <Scalar T>
Deviation error_of_product(Op op_a, const Matrix<T>& a, Op op_b, const Matrix<T>& b, const Matrix<T>& c) {
  const auto depth = static_cast<double>(op_a == Op::none ? a.cols() : a.rows());
  const auto difference = wide_copy(c);
  Arithmetic::subtract_product(op_a, wide_copy(a), op_b, wide_copy(b), difference);
  const double usual_norm = static_cast<double>(c.rows()) * std::sqrt(depth);
  return deviation<T>(one_norm(difference), std::max(one_norm(c), usual_norm), depth);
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
