// Eigenvalues and eigenvectors of a Schur form with blocks of order one and two. One thread finds each.
// C is the complex type, as the back end spells it. For vectors, the largest entry of the form is near one.
#pragma once

#include "kernels/batch/line.hpp"
#include "kernels/quotient.hpp"
#include "kernels/safe_range.hpp"

namespace eigentile::kernels::batch {

/// The rows of the diagonal block that holds row i.
struct DiagonalBlock {
  int first;
  int last;
};

template <class Form>
EIGENTILE_HOST_DEVICE DiagonalBlock block_at(const Form& t, int i) {
  return {i > 0 && size_of(t(i, i - 1)) != 0 ? i - 1 : i,
          i + 1 < t.rows && size_of(t(i + 1, i)) != 0 ? i + 1 : i};
}

/// Either root.
template <class C>
EIGENTILE_HOST_DEVICE C square_root(C x) {
  const auto larger = std::sqrt((std::hypot(x.real(), x.imag()) + std::abs(x.real())) / 2);
  if (larger == 0) return {};
  const auto smaller = x.imag() / (2 * larger);
  return x.real() >= 0 ? C(larger, smaller) : C(smaller, larger);
}

/// The eigenvalues of a matrix of order two. Real ones are nearest to `a` and to `d`, in that order.
template <class C>
struct ValuePair {
  C first;
  C second;

  template <class T>
  EIGENTILE_HOST_DEVICE ValuePair(T a, T b, T c, T d) {
    using R = Real<T>;
    const T half_gap = (a - d) / R(2);
    const R size = std::fmax(std::fmax(size_of(half_gap), std::sqrt(size_of(b)) * std::sqrt(size_of(c))),
                             std::numeric_limits<R>::min());
    // The larger of b and c is divided by the size last, as that could overflow.
    const T product = size_of(b) > size_of(c) ? b * (c / size) : c * (b / size);
    const T gap = half_gap / size;
    const C root = square_root(C(gap * gap + product / size));
    if (root == C{} || (!is_complex<T> && root.imag() != 0)) {
      first = d + half_gap + root * size;
      second = d + half_gap - root * size;
      return;
    }
    // No cancellation, so a small value beside a large one keeps its digits.
    const C change = quotient(C(product), real_part(conjugate(gap) * root) < 0 ? gap - root : gap + root);
    first = a + change;
    second = d - change;
  }
};

template <class C, class Form>
EIGENTILE_HOST_DEVICE C schur_value(const Form& t, int j) {
  const auto [first, last] = block_at(t, j);
  if (first == last) return t(j, j);
  const ValuePair<C> pair(t(first, first), t(first, last), t(last, first), t(last, last));
  // Rounding errors choose a complex block's basis. The order must not follow them, or a tiny change of the
  // matrix could swap two values.
  const bool swapped =
      is_complex<std::remove_cvref_t<decltype(t(j, j))>> && pair.first.real() < pair.second.real();
  return (j == first) != swapped ? pair.first : pair.second;
}

/// Solves m x = b in place of b, with complete pivoting and no pivot under `floor`.
template <class C>
EIGENTILE_HOST_DEVICE void solve_order_two(C m00, C m01, C m10, C m11, C& b0, C& b1, Real<C> floor) {
  const auto exchange_if = [](bool condition, C& x, C& y) {
    const C kept = x;
    x = condition ? y : x;
    y = condition ? kept : y;
  };
  const bool rows = std::fmax(size_of(m10), size_of(m11)) > std::fmax(size_of(m00), size_of(m01));
  exchange_if(rows, m00, m10);
  exchange_if(rows, m01, m11);
  exchange_if(rows, b0, b1);
  const bool cols = size_of(m01) > size_of(m00);
  exchange_if(cols, m00, m01);
  exchange_if(cols, m10, m11);
  if (size_of(m00) < floor) m00 = floor;
  const C multiplier = quotient(m10, m00);
  const C rest = m11 - multiplier * m01;
  b1 = quotient(b1 - multiplier * b0, size_of(rest) < floor ? C(floor) : rest);
  b0 = quotient(b0 - m01 * b1, m00);
  exchange_if(cols, b0, b1);
}

/// Solves the first `unsolved` rows of (t - value) x = b, in place of b. The later entries of x are known.
/// All of x is scaled down as it grows, so that no entry ends over 1e4.
template <class Form, class C>
EIGENTILE_HOST_DEVICE void back_substitute(const Form& t, C value, Line<C> x, int unsolved, Real<C> floor) {
  // All threads go through the same rows together, so that they share their loads of t.
  for (int last = static_cast<int>(t.rows) - 1, first = 0; last >= 0; last = first - 1) {
    first = block_at(t, last).first;
    if (last >= unsolved) continue;
    C upper = x[first];
    C lower = x[last];
    for (int c = last + 1; c < x.size; ++c) {
      lower -= t(last, c) * x[c];
      if (first < last) upper -= t(first, c) * x[c];
    }
    const C pivot = t(last, last) - value;
    if (first < last) {
      solve_order_two<C>(t(first, first) - value, t(first, last), t(last, first), pivot, upper, lower, floor);
    } else {
      upper = lower = quotient(lower, size_of(pivot) < floor ? C(floor) : pivot);
    }
    x[first] = upper;
    x[last] = lower;
    const Real<C> size = std::fmax(size_of(upper), size_of(lower));
    for (int i = 0; size > Real<C>(1e4) && i < x.size; ++i) x[i] /= size;
  }
}

/// Fills x down to row j + 1. Its largest entry is between 1 and 1e4.
template <class Form, class C>
EIGENTILE_HOST_DEVICE void schur_vector(const Form& t, int j, C value, Line<C> x) {
  using R = Real<C>;
  constexpr R epsilon = std::numeric_limits<R>::epsilon();
  const DiagonalBlock own = block_at(t, j);
  for (int i = 0; i <= j + 1 && i < x.size; ++i) x[i] = i == j ? 1 : 0;
  if (own.first < own.last) {
    // Orthogonal to the larger row of the singular block.
    const C upper[2]{t(own.first, own.last), value - t(own.first, own.first)};
    const C lower[2]{value - t(own.last, own.last), t(own.last, own.first)};
    const R upper_size = std::fmax(size_of(upper[0]), size_of(upper[1]));
    const R lower_size = std::fmax(size_of(lower[0]), size_of(lower[1]));
    x[own.first] = upper_size > lower_size ? upper[0] / upper_size : lower[0] / lower_size;
    x[own.last] = upper_size > lower_size ? upper[1] / upper_size : lower[1] / lower_size;
  }
  // Under this, a pivot's reciprocal could make an entry overflow.
  constexpr R least_pivot = least_safe_square<R> / epsilon;
  back_substitute(t, value, x.part(0, own.last + 1), own.first,
                  std::fmax(epsilon * size_of(value), least_pivot));
}

/// The adjoint of a Schur form with its rows and columns reversed, which is a Schur form again.
template <class Form>
struct ReversedAdjoint {
  const Form& t;
  int rows = static_cast<int>(t.rows);

  constexpr auto operator()(int i, int j) const { return conjugate(t(rows - 1 - j, rows - 1 - i)); }
};

/// Moves a vector of a = z t z^H to the unit vector that has the least residual with `value`, which need not
/// be on t's diagonal. This is one step of inverse iteration on (a - value)^H (a - value): on a - value
/// alone, it would converge to the vector of t's own nearest value.
template <class Form, class C>
EIGENTILE_HOST_DEVICE void mend_vector(const Form& t, const Form& z, C value, C* vector, Line<C> work) {
  using R = Real<C>;
  // Rounding errors must not tell equal values apart, or their vectors would all become the same one.
  constexpr R floor = std::numeric_limits<R>::epsilon();
  const int n = work.size;
  for (int j = 0; j < n; ++j) {
    C sum{};
    for (int i = 0; i < n; ++i) sum += conjugate(z(i, j)) * vector[i];
    work[j] = sum;
  }
  back_substitute(ReversedAdjoint<Form>{t}, conjugate(value), work.reversed(), n, floor);
  back_substitute(t, value, work, n, floor);
  R square = 0;
  for (int i = 0; i < n; ++i) {
    C sum{};
    for (int j = 0; j < n; ++j) sum += z(i, j) * work[j];
    vector[i] = sum;
    square += squared_magnitude(sum);
  }
  for (int i = 0; i < n; ++i) vector[i] /= std::sqrt(square);
}

/// Balancing gives the best values, but can spoil the vectors. One whose residual is over the first limit, in
/// units of n epsilon times the norm, is mended. If it then misses the second, the values are to blame, and
/// `eig` starts again without balancing.
inline constexpr int balanced_residual_limit = 2;
inline constexpr int mended_residual_limit = 4;

}  // namespace eigentile::kernels::batch
