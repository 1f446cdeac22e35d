#include "cli/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <eigentile/matmul.hpp>
#include <limits>
#include <tuple>

#include "accuracy/ratios.hpp"

namespace eigentile::cli {
namespace {

using accuracy::eig_limit, accuracy::qr_limit, accuracy::spectral_limit, accuracy::Wide;

/// c - a, in the memory of c.
template <class T>
Matrix<T> minus(const Matrix<T>& c, const Matrix<T>& a) {
  std::ranges::transform(c, a, c.begin(), std::minus());
  return c;
}

/// Long rows are summed by halves, or their rounding errors would count against the solver.
template <class T>
Matrix<T> pairwise_product(View<T> a, View<T> b) {
  if (a.rows == 0 || a.cols <= 8 * a.rows) return matmul(a, b);
  const auto part = [&](Index first, Index count) {
    return pairwise_product(a.block(0, first, a.rows, count), b.block(first, 0, count, b.cols));
  };
  const Index half = a.cols / 2;
  const Matrix<T> sum = part(0, half);
  std::ranges::transform(sum, part(half, a.cols - half), sum.begin(), std::plus());
  return sum;
}

/// A copy in double precision, with column j multiplied by `factor(j)`.
template <class T>
Matrix<Wide<T>> widen_columns(View<T> a, const auto& factor) {
  const Matrix<Wide<T>> wide(a.rows, a.cols);
  for (Index j = 0; j < a.cols; ++j) {
    const auto scale = factor(j);
    for (Index i = 0; i < a.rows; ++i) wide(i, j) = static_cast<Wide<T>>(a(i, j)) * scale;
  }
  return wide;
}

template <class T>
Matrix<Wide<T>> widen(View<T> a, double scale = 1) {
  return widen_columns(a, [&](Index) { return scale; });
}

/// The exponent of a power of two that brings `a` near 1, so that no check overflows or underflows.
template <class T>
int scaling_exponent(View<T> a) {
  double largest = 0;
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = 0; i < a.rows; ++i) {
      largest = std::max<double>({largest, std::abs(std::real(a(i, j))), std::abs(std::imag(a(i, j)))});
    }
  }
  return largest == 0 ? 0 : -std::clamp(std::ilogb(largest), -1000, 1000);
}

template <class T>
double one_norm(const Matrix<T>& a) {
  double norm = 0;
  for (Index j = 0; j < a.cols(); ++j) {
    double sum = 0;
    for (Index i = 0; i < a.rows(); ++i) sum += std::abs(a(i, j));
    if (std::isnan(sum)) return sum;  // which std::max would drop
    norm = std::max(norm, sum);
  }
  return norm;
}

/// On the host, with the library's own product.
struct Arithmetic {
  template <class W>
  static Matrix<W> identity(Index order, Device /*host*/) {
    const Matrix<W> matrix(order, order);
    std::ranges::fill(matrix, 0);
    for (Index i = 0; i < order; ++i) matrix(i, i) = 1;
    return matrix;
  }
  template <class W>
  static void subtract_product(Op op_a, const Matrix<W>& a, Op op_b, const Matrix<W>& b, const Matrix<W>& c) {
    const auto operand = [](Op op, const Matrix<W>& x) {
      return op == Op::none ? x.view() : x.view().adjoint();
    };
    minus(c, matmul(operand(op_a, a), operand(op_b, b)));
  }
  static double one_norm(const auto& a) { return cli::one_norm(a); }
};

template <class T>
double ratio(double error, Index size, double norm = 1) {
  return accuracy::deviation<T>(error, norm, static_cast<double>(size)).ratio;
}

/// Of c = a op(b). It overwrites c.
template <class T, class W>
double residual(const Matrix<W>& c, const Matrix<W>& a, Op op_b, const Matrix<W>& b, double norm,
                Index size) {
  return accuracy::residual<T, Arithmetic>(c, a, op_b, b, norm, size).ratio;
}

/// An input in double precision, brought near 1.
template <class T>
struct Scaled {
  explicit Scaled(const Matrix<T>& a)
      : factor(std::ldexp(1.0, scaling_exponent(a.view()))),
        matrix(widen(a.view(), factor)),
        // Below the normal range, a result cannot have all its digits.
        norm(std::max(one_norm(matrix), factor * std::numeric_limits<Real<T>>::min())) {}

  double factor;
  Matrix<Wide<T>> matrix;
  double norm;
};

/// Of the columns of q, or on the right side of its rows.
template <class T>
double orthogonality(const Matrix<T>& q, Side side = Side::left) {
  return accuracy::orthogonality<T, Arithmetic>(side == Side::left ? Op::none : Op::adjoint, widen(q.view()))
      .ratio;
}

template <class T>
Ratio eigh_residual(const Matrix<T>& a, const Eigh<T>& result) {
  const Scaled input(a);
  const auto v = widen(result.vectors.view());
  const auto vw = widen_columns(v.view(), [&](Index j) { return result.values[j] * input.factor; });
  const bool whole = v.cols() == a.cols();
  const double value = whole ? residual<T>(input.matrix, vw, Op::adjoint, v, input.norm, a.rows())
                             : residual<T>(vw, input.matrix, Op::none, v, input.norm, a.rows());
  return {"residual", whole ? "|A - V W V'| / (n |A| eps)" : "|A V - V W| / (n |A| eps)", value,
          spectral_limit};
}

template <class T>
double eig_residual(const Matrix<T>& a, const Eig<T>& result) {
  using C = std::complex<double>;
  const Scaled input(a);
  const Matrix<C> complex_input(a.rows(), a.cols());
  std::ranges::copy(input.matrix, complex_input.begin());
  const Matrix<C> v = widen(result.vectors.view());
  const Matrix<C> vw = widen_columns(v.view(), [&](Index j) { return C(result.values[j]) * input.factor; });
  return accuracy::eig_residual<T, Arithmetic>(complex_input, input.norm, v, vw).ratio;
}

/// The residual alone would pass vectors of zeros.
template <class T>
double normalisation(const Matrix<T>& v) {
  const Matrix<double> errors(1, v.cols());
  for (Index j = 0; j < v.cols(); ++j) {
    double squares = 0;
    for (Index i = 0; i < v.rows(); ++i) squares += std::norm(Wide<T>(v(i, j)));
    errors[j] = 1 - std::sqrt(squares);
  }
  return ratio<T>(one_norm(errors), v.rows());
}

template <class T>
Ratio svd_residual(const Matrix<T>& a, const Svd<T>& result) {
  const Scaled input(a);
  const Index k = result.s.rows();
  const auto us = widen_columns(result.u.view().block(0, 0, a.rows(), k),
                                [&](Index j) { return result.s[j] * input.factor; });
  const auto vh = widen(result.vh.view().block(0, 0, k, a.cols()));
  const bool whole = k == std::min(a.rows(), a.cols());
  const Index size = std::max(a.rows(), a.cols());
  const double value = whole ? residual<T>(input.matrix, us, Op::none, vh, input.norm, size)
                             : residual<T>(us, input.matrix, Op::adjoint, vh, input.norm, size);
  return {"residual", whole ? "|A - U S V'| / (max(m,n) |A| eps)" : "|A V - U S| / (max(m,n) |A| eps)", value,
          spectral_limit};
}

/// Of a = q r, where r has the scale of a.
template <class T>
double product_residual(const Matrix<T>& a, const Matrix<T>& q, const Matrix<T>& r, Index size) {
  const Scaled input(a);
  return residual<T>(input.matrix, widen(q.view()), Op::none, widen(r.view(), input.factor), input.norm,
                     size);
}

/// z 2^exponent, even where that power of two is out of range.
template <class T>
T times_power_of_two(T z, int exponent) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(z.real(), exponent), std::ldexp(z.imag(), exponent)};
  } else {
    return std::ldexp(z, exponent);
  }
}

/// (b - a x) 2^exponent. Each column of `a` is brought near 1 by itself, and its row of x takes the inverse
/// factor: one factor for all of `a` would flush its small columns to zero and overflow their coefficients.
template <class T>
Matrix<Wide<T>> lstsq_residual(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x, int exponent) {
  const auto columns = widen(a.view());
  const auto solution = widen(x.view());
  for (Index j = 0; j < a.cols(); ++j) {
    const int own = scaling_exponent(a.view().block(0, j, a.rows(), 1));
    const double factor = std::ldexp(1.0, own);
    for (Index i = 0; i < a.rows(); ++i) columns(i, j) *= factor;
    for (Index k = 0; k < x.cols(); ++k) solution(j, k) = times_power_of_two(solution(j, k), exponent - own);
  }
  return minus(widen(b.view(), std::ldexp(1.0, exponent)),
               pairwise_product<Wide<T>>(columns.view(), solution.view()));
}

}  // namespace

void keep_worst(std::vector<Ratio>& worst, const std::vector<Ratio>& ratios) {
  const auto badness = [](const Ratio& ratio) {
    return std::tuple(!ratio.passes(), ratio.limit.has_value(), ratio.value);
  };
  if (worst.empty()) worst = ratios;
  for (std::size_t k = 0; k < ratios.size(); ++k) {
    if (badness(ratios[k]) > badness(worst[k])) worst[k] = ratios[k];
  }
}

template <Scalar T>
std::vector<Ratio> eig_ratios(const Matrix<T>& a, const Eig<T>& result) {
  return {{"residual", "|A V - V W| / (n |A| |V| eps)", eig_residual(a, result), eig_limit},
          {"normalisation", "max |1 - length of v| / (n eps)", normalisation(result.vectors), eig_limit}};
}

template <Scalar T>
std::vector<Ratio> eigh_ratios(const Matrix<T>& a, const Eigh<T>& result) {
  return {eigh_residual(a, result),
          {"orthogonality", "|I - V'V| / (n eps)", orthogonality(result.vectors), spectral_limit}};
}

template <Scalar T>
std::vector<Ratio> svd_ratios(const Matrix<T>& a, const Svd<T>& result) {
  return {svd_residual(a, result),
          {"orthogonality", "|I - U'U| / (m eps)", orthogonality(result.u), spectral_limit},
          {"orthogonality", "|I - V'V| / (n eps)", orthogonality(result.vh, Side::right), spectral_limit}};
}

/// It has no limit: the reduction by B's Cholesky factor is stable only as far as B is well conditioned.
template <Scalar T>
Ratio pencil_ratio(const Matrix<T>& a, const Matrix<T>& b, int type, const Eigh<T>& result) {
  const Scaled left(a);
  const Scaled right(b);
  const Scaled v(result.vectors);
  const int of_a = std::ilogb(left.factor);
  const int of_b = std::ilogb(right.factor);
  const auto value = [&](Index j) {
    return std::ldexp(static_cast<double>(result.values[j]), type == 1 ? of_a - of_b : of_a + of_b);
  };
  const auto vw = widen_columns(v.matrix.view(), value);
  if (type == 1) {
    const auto error = minus(matmul(left.matrix, v.matrix), matmul(right.matrix, vw));
    return {"residual", "|A V - B V W| / (n (|A| |V| + |B| |V W|) eps)",
            ratio<T>(one_norm(error), a.rows(), left.norm * v.norm + right.norm * one_norm(vw))};
  }
  const auto& outer = type == 2 ? left.matrix : right.matrix;
  const auto& inner = type == 2 ? right.matrix : left.matrix;
  return {"residual",
          type == 2 ? "|A B V - V W| / (n |A| |B| |V| eps)" : "|B A V - V W| / (n |A| |B| |V| eps)",
          ratio<T>(one_norm(minus(matmul(outer, matmul(inner, v.matrix)), vw)), a.rows(),
                   left.norm * right.norm * v.norm)};
}

template <Scalar T>
std::vector<Ratio> polar_ratios(const Matrix<T>& a, const Polar<T>& result) {
  const bool wide = a.rows() < a.cols();
  return {{"residual", "|A - U P| / (max(m,n) |A| eps)",
           product_residual(a, result.u, result.p, std::max(a.rows(), a.cols())), spectral_limit},
          {"orthogonality", wide ? "|I - UU'| / (n eps)" : "|I - U'U| / (m eps)",
           orthogonality(result.u, wide ? Side::right : Side::left), spectral_limit}};
}

template <Scalar T>
std::vector<Ratio> qr_ratios(const Matrix<T>& a, const Qr<T>& result) {
  return {
      {"residual", "|A - Q R| / (m |A| eps)", product_residual(a, result.q, result.r, a.rows()), qr_limit},
      {"orthogonality", "|I - Q'Q| / (m eps)", orthogonality(result.q), qr_limit}};
}

template <Scalar T>
Ratio lstsq_ratio(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  const Scaled left(a);
  const Scaled right(b);
  const int exponent = std::ilogb(right.factor);
  const auto solution = widen(x.view());
  for (auto& value : solution) value = times_power_of_two(value, exponent - std::ilogb(left.factor));
  const double norm = left.norm * (left.norm * one_norm(solution) + right.norm);
  const auto residual = lstsq_residual(a, b, x, exponent);
  const auto gradient = matmul(left.matrix.view().adjoint(), residual.view());
  return {"residual", "|A'(B - A X)| / (max(m,n) |A| (|A| |X| + |B|) eps)",
          ratio<T>(one_norm(gradient), std::max(a.rows(), a.cols()), norm), qr_limit};
}

template <Scalar T>
Matrix<double> residual_sums_of_squares(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x) {
  const auto residual = lstsq_residual(a, b, x, 0);
  const Matrix<double> sums(b.cols(), 1);
  for (Index j = 0; j < b.cols(); ++j) {
    sums[j] = 0;
    for (Index i = 0; i < b.rows(); ++i) sums[j] += std::norm(residual(i, j));
  }
  return sums;
}

#define EIGENTILE_INSTANTIATE(T)                                                        \
  template std::vector<Ratio> eigh_ratios(const Matrix<T>&, const Eigh<T>&);            \
  template std::vector<Ratio> eig_ratios(const Matrix<T>&, const Eig<T>&);              \
  template std::vector<Ratio> svd_ratios(const Matrix<T>&, const Svd<T>&);              \
  template std::vector<Ratio> polar_ratios(const Matrix<T>&, const Polar<T>&);          \
  template std::vector<Ratio> qr_ratios(const Matrix<T>&, const Qr<T>&);                \
  template Ratio pencil_ratio(const Matrix<T>&, const Matrix<T>&, int, const Eigh<T>&); \
  template Ratio lstsq_ratio(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&);     \
  template Matrix<double> residual_sums_of_squares(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&);
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)
#undef EIGENTILE_INSTANTIATE

}  // namespace eigentile::cli
