#include "tests/solvers/properties.hpp"

namespace eigentile::test {
namespace {

using testing::AssertionResult;

AssertionResult for_members(const Request& request,
                            const std::function<AssertionResult(std::size_t)>& check) {
  for (std::size_t k = 0; k < request.a.size(); ++k) {
    if (AssertionResult result = check(k); !result) return result << " of member " << k;
  }
  return testing::AssertionSuccess();
}

double size_of(const Dense& a) { return static_cast<double>(std::max(a.rows(), a.cols())); }

double length_of(const Dense& a, Index column) {
  const Dense x = block(a, {0, a.rows()}, {column, column + 1});
  const Dense near_one = unit_scale(x) * x;
  return std::sqrt(norm(adjoint(near_one) * near_one)) / unit_scale(x);
}

/// Each is within the ratio's limit of its counterpart.
AssertionResult same_values(const Dense& a, const Dense& values, const Dense& expected, double epsilon) {
  const double scale = unit_scale(a);
  return within(50, norm(adjoint(scale * values - scale * expected)), size_of(a) * norm(scale * a) * epsilon)
         << " in the values";
}

Dense one_triangle(const Dense& a, Triangle triangle) {
  const double nan = std::nan("");
  return generate(a.rows(), a.cols(), [&](Index i, Index j) {
    if (i == j) return Number(a(i, i).real(), nan);
    return (i > j) == (triangle == Triangle::lower) ? a(i, j) : Number(nan);
  });
}

/// A matrix with its columns scaled to norm one, which decides the rank of a fit.
class Normalized {
 public:
  explicit Normalized(const Dense& a) : size_(size_of(a)) {
    const Dense normalized(a.rows(), a.cols());
    const double of_a = unit_scale(a);
    for (Index j = 0; j < a.cols(); ++j) {
      const Dense column = block(a, {0, a.rows()}, {j, j + 1});
      const double scale = unit_scale(column);
      const double length = length_of(scale * column, 0);
      norms_.push_back(length > 0 ? of_a / scale * length : kernels::infinity);
      for (Index i = 0; i < a.rows(); ++i) normalized(i, j) = length > 0 ? scale * column[i] / length : 0;
    }
    values_ = to_vector(svdvals(normalized));
  }

  AssertionResult has_rank(Index rank, double epsilon) const {
    // The solver's values and these both have rounding errors.
    const double margin = (20 * epsilon + size_ * test::epsilon<double>)*values_[0];
    const auto count_over = [&](double bar) {
      return std::ranges::count_if(values_, [&](double value) { return value > bar; });
    };
    return AssertionResult(count_over(cutoff(epsilon) + margin) <= rank &&
                           rank <= count_over(cutoff(epsilon) - margin))
           << "the values do not give a rank of " << rank;
  }

  /// Up to this, a combination of the columns counts as zero.
  double cutoff(double epsilon) const {
    return std::min(15 * static_cast<double>(norms_.size()), 200.0) * epsilon * values_[0];
  }

  /// A lower bound on the last singular value that counts, for the matrix near one.
  double least_value(Index rank) const {
    return rank == 0 ? 0 : values_[rank - 1] * std::ranges::min(norms_);
  }

 private:
  double size_;
  std::vector<double> values_;
  /// For the matrix near one. A column of zeros has infinity.
  std::vector<double> norms_;
};

/// `a` and `b` are near one, and the parts are scaled to match. The first column of `b` is `a` times `known`.
/// An entry of x is out of range from `largest` on.
AssertionResult valid_fit(const Dense& a, const Dense& b, const Dense& known, const Normalized& normalized,
                          const Parts& fit, double epsilon, double largest) {
  const Dense& x = fit[0];
  const std::vector<double> values = real_parts(fit[3]);
  const auto rank = static_cast<Index>(fit[2][0].real());
  const double rounding = size_of(a) * epsilon;
  if (AssertionResult result = normalized.has_rank(rank, epsilon); !result) return result;
  // A computed value says nothing if rounding errors, or a combination that counts as zero, may have given
  // it.
  const bool is_resolved =
      rank > 0 && values[rank - 1] > (rounding + 2 * normalized.cutoff(epsilon)) * values[0];
  const double least_value = is_resolved ? values[rank - 1] : normalized.least_value(rank);
  if (std::ranges::any_of(x, [&](Number entry) { return std::abs(entry) >= largest; })) {
    return within(30, largest * least_value, std::max(length_of(b, 0), length_of(b, 1)))
           << ": no column is small enough for x to overflow";
  }

  const Dense misfit = b - a * x;
  const double norm_of_a = std::sqrt(norm(a) * norm(adjoint(a)));
  const auto error_in = [&](Index j) { return rounding * (norm_of_a * length_of(x, j) + length_of(b, j)); };
  const bool has_residuals = fit[1].size() > 0;
  // The ratio of the normal equations would pass an error as large as the condition number.
  return all_of(
      {valid_lstsq(a, b, x, epsilon),
       within(30, length_of(misfit, 0), error_in(0) + rounding * norm_of_a * length_of(known, 0))
           << " in the consistent side",
       within(30, rank == 0 ? norm(x) : length_of(x, 1) * least_value, rank == 0 ? 0 : length_of(b, 1))
           << " in the norm of x",
       within(30, has_residuals ? std::abs(std::sqrt(fit[1][1].real()) - length_of(misfit, 1)) : 0,
              error_in(1))
           << " in the residuals"});
}

}  // namespace

AssertionResult eigh_holds(const Precision& type, const Request& request, const Route& route) {
  Request half = request;
  for (Dense& a : half.a) a = one_triangle(a, request.eigh.triangle);
  const auto pairs = type.solve(Routine::eigh, half, route);
  const auto values = type.solve(Routine::eigvalsh, half, route);
  half.eigh.subset.reset();
  const auto all = request.eigh.subset ? type.solve(Routine::eigh, half, route) : pairs;
  return for_members(request, [&](std::size_t k) {
    const Dense& a = request.a[k];
    const Dense expected = block(all[k][0], request.eigh.subset.value_or(Range{0, a.rows()}), {0, 1});
    return all_of(
        {valid_eigh(a, pairs[k][0], pairs[k][1], type.epsilon),
         same_values(a, pairs[k][0], expected, type.epsilon),
         same_values(a, values[k][0], expected, type.epsilon),
         AssertionResult(std::ranges::is_sorted(real_parts(values[k][0]))) << "the values do not ascend"});
  });
}

AssertionResult eig_holds(const Precision& type, const Request& request, const Route& route) {
  const auto pairs = type.solve(Routine::eig, request, route);
  const auto values = type.solve(Routine::eigvals, request, route);
  return for_members(request, [&](std::size_t k) {
    const Dense& a = request.a[k];
    // One value may move far with a rounding error, but their mean does not.
    const double scale = unit_scale(a);
    Number gap = 0;
    for (Index i = 0; i < a.rows(); ++i) gap += scale * a(i, i) - scale * values[k][0][i];
    return all_of(
        {valid_eig(a, pairs[k][0], pairs[k][1], type.epsilon),
         within(20, std::abs(gap), size_of(a) * norm(scale * a) * type.epsilon) << " in the sum of eigvals"});
  });
}

AssertionResult svd_holds(const Precision& type, const Request& request, const Route& route) {
  const auto factors = type.solve(Routine::svd, request, route);
  const auto values = type.solve(Routine::svdvals, request, route);
  return for_members(request, [&](std::size_t k) {
    const std::vector<double> s = real_parts(values[k][0]);
    return all_of({valid_svd(request.a[k], factors[k][0], factors[k][1], factors[k][2], type.epsilon),
                   same_values(request.a[k], values[k][0], factors[k][1], type.epsilon),
                   AssertionResult(std::ranges::is_sorted(s, std::greater()) && s.back() >= 0)
                       << "the values do not descend to zero"});
  });
}

AssertionResult qr_holds(const Precision& type, const Request& request, const Route& route) {
  const auto factors = type.solve(Routine::qr, request, route);
  return for_members(request, [&](std::size_t k) {
    return valid_qr(request.a[k], factors[k][0], factors[k][1], type.epsilon);
  });
}

AssertionResult lstsq_holds(const Precision& type, const Request& request, const Route& route) {
  const Index m = request.a[0].rows();
  const Dense known = gaussian(request.a[0].cols(), 1, type.complex, 7);
  const Dense other = gaussian(m, 1, type.complex, 8);
  // The sides follow a as far as their squares allow, so that the solution stays representable too.
  const auto scale_of_sides = [&](const Dense& a) {
    return std::exp2(std::round(
        std::clamp(std::log2(unit_scale(a)), -std::log2(type.largest) / 3, std::log2(type.largest) / 4)));
  };
  Request fit = request;
  for (const Dense& a : request.a) {
    const Dense image = unit_scale(a) * a * known;
    const double scale = 1 / scale_of_sides(a);
    fit.b.push_back(
        type.round(generate(m, 2, [&](Index i, Index j) { return scale * (j == 0 ? image : other)[i]; })));
  }
  const auto fits = type.solve(Routine::lstsq, fit, route);
  return for_members(request, [&](std::size_t k) {
    const double of_a = unit_scale(fit.a[k]);
    const double of_b = scale_of_sides(fit.a[k]);
    const Parts& parts = fits[k];
    return valid_fit(of_a * fit.a[k], of_b * fit.b[k], known, Normalized(fit.a[k]),
                     {of_b / of_a * parts[0], of_b * of_b * parts[1], parts[2], of_a * parts[3]},
                     type.epsilon, std::min(of_b / of_a * type.largest, 1e300));
  });
}

}  // namespace eigentile::test
