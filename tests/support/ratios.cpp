#include "tests/support/ratios.hpp"

#include <algorithm>
#include <cmath>

namespace eigentile::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

AssertionResult small_residual(const Dense& a, const Dense& product, double limit, Index size,
                               double epsilon) {
  return within(limit, norm(a - product), static_cast<double>(size) * norm(a) * epsilon)
         << " in the residual";
}

AssertionResult follows_sign_convention(const Dense& vectors, double epsilon) {
  for (Index j = 0; j < vectors.cols(); ++j) {
    double largest = 0;
    double largest_positive = 0;
    for (Index i = 0; i < vectors.rows(); ++i) {
      largest = std::max(largest, std::abs(vectors(i, j)));
      if (vectors(i, j).imag() == 0) largest_positive = std::max(largest_positive, vectors(i, j).real());
    }
    if (largest_positive < largest * (1 - 8 * epsilon))
      return AssertionFailure() << "wrong sign in column " << j;
  }
  return AssertionSuccess();
}

AssertionResult holds(bool condition, const char* failure) { return AssertionResult(condition) << failure; }

}  // namespace

double unit_scale(const Dense& a) {
  double largest = 0;
  for (const Number x : a) largest = std::max(largest, kernels::largest_part(x));
  return largest == 0 ? 1 : std::ldexp(1.0, std::clamp(-std::ilogb(largest), -1022, 1022));
}

AssertionResult all_of(std::initializer_list<AssertionResult> results) {
  for (const AssertionResult& result : results) {
    if (!result) return result;
  }
  return AssertionSuccess();
}

AssertionResult within(double limit, double error, double scale) {
  if (error <= limit * scale) return AssertionSuccess();
  return AssertionFailure() << "a ratio of " << error / scale << " is over " << limit;
}

AssertionResult close(const Dense& actual, const Dense& expected, double tolerance) {
  const double scale = unit_scale(expected);
  return within(1, norm(scale * actual - scale * expected), tolerance * norm(scale * expected));
}

AssertionResult orthonormal(const Dense& q, double epsilon, double limit) {
  return within(limit, norm(identity(q.cols(), q.cols()) - adjoint(q) * q),
                static_cast<double>(q.rows()) * epsilon)
         << " in the orthogonality";
}

AssertionResult valid_qr(const Dense& a, const Dense& q, const Dense& r, double epsilon) {
  const double scale = unit_scale(a);
  const Dense misplaced = generate(r.rows(), r.cols(), [&](Index i, Index j) {
    return i > j ? r(i, j) : Number(i == j ? r(i, j).imag() : 0);
  });
  return all_of({holds(norm(misplaced) == 0, "R is not upper triangular with a real diagonal"),
                 small_residual(scale * a, q * (scale * r), 30, a.rows(), epsilon),
                 orthonormal(q, epsilon, 30)});
}

AssertionResult valid_eigh(const Dense& a, const Dense& values, const Dense& vectors, double epsilon) {
  const double scale = unit_scale(a);
  const Dense scaled = scale * a;
  const Dense stretched = generate(vectors.rows(), vectors.cols(), [&](Index i, Index j) {
    return vectors(i, j) * (scale * values[j].real());
  });
  const Dense residual =
      vectors.cols() == a.cols() ? scaled - stretched * adjoint(vectors) : scaled * vectors - stretched;
  return all_of({holds(std::ranges::is_sorted(real_parts(values)), "the values do not ascend"),
                 within(50, norm(residual), static_cast<double>(a.rows()) * norm(scaled) * epsilon)
                     << " in the residual",
                 orthonormal(vectors, epsilon), follows_sign_convention(vectors, epsilon)});
}

AssertionResult valid_eig(const Dense& a, const Dense& values, const Dense& vectors, double epsilon) {
  const double scale = unit_scale(a);
  const auto n = static_cast<double>(a.rows());
  const Dense stretched =
      generate(a.rows(), a.cols(), [&](Index i, Index j) { return vectors(i, j) * (scale * values[j]); });
  const Dense gram = adjoint(vectors) * vectors;
  const Dense lengths = generate(1, a.cols(), [&](Index, Index j) { return gram(j, j) - 1.0; });
  // The residual would not show a pair that is given twice.
  Number trace_gap = 0;
  for (Index i = 0; i < a.rows(); ++i) trace_gap += scale * a(i, i) - scale * values[i];
  return all_of(
      {within(20, norm(scale * a * vectors - stretched), n * norm(scale * a) * norm(vectors) * epsilon)
           << " in the residual",
       within(20, norm(lengths), n * epsilon) << " in the vectors' norms",
       within(20, std::abs(trace_gap), n * norm(scale * a) * epsilon) << " in the trace",
       follows_sign_convention(vectors, epsilon)});
}

AssertionResult valid_svd(const Dense& a, const Dense& u, const Dense& s, const Dense& vh, double epsilon) {
  const double scale = unit_scale(a);
  const std::vector<double> values = real_parts(scale * s);
  const bool ordered =
      std::ranges::is_sorted(values, std::greater()) && (values.empty() || values.back() >= 0);
  return all_of({holds(ordered, "the values do not descend to zero"),
                 small_residual(scale * a, u * diagonal(values, u.cols(), vh.rows()) * vh, 50,
                                std::max(a.rows(), a.cols()), epsilon),
                 orthonormal(u, epsilon), orthonormal(adjoint(vh), epsilon),
                 follows_sign_convention(u, epsilon)});
}

AssertionResult valid_lstsq(const Dense& a, const Dense& b, const Dense& x, double epsilon) {
  const Dense unit_a = unit_scale(a) * a;
  const Dense unit_b = unit_scale(b) * b;
  const Dense unit_x = (unit_scale(b) / unit_scale(a)) * x;
  const auto size = static_cast<double>(std::max(a.rows(), a.cols()));
  return within(30, norm(adjoint(unit_a) * residual(unit_b, unit_a, unit_x)),
                size * norm(unit_a) * (norm(unit_a) * norm(unit_x) + norm(unit_b)) * epsilon);
}

}  // namespace eigentile::test
