// Linear least squares.
#pragma once

#include <eigentile/detail/forms.hpp>
#include <optional>

namespace eigentile {

struct LstsqOptions {
  /// Singular values up to `rcond` times the largest count as zero. With zero, only exact singularity lowers
  /// the rank. By default the cut-off is at most 200 epsilon, for the matrix with its columns scaled to norm
  /// one, so that the rank depends neither on their units nor on the number of rows.
  std::optional<double> rcond{};
};

/// x minimises the 2-norm of each column of b - a x, and among such has the least norm.
template <class T, template <class> class Holder = Matrix>
struct Lstsq {
  Holder<T> x;
  /// The squared norm of each column of b - a x, if a has more rows than columns. Below full rank a
  /// Matrix is empty, as in NumPy.
  Holder<Real<T>> residuals;
  /// A number beside a Matrix, and otherwise 1 x 1.
  std::conditional_t<std::same_as<Holder<T>, Matrix<T>>, Index, Holder<Index>> rank{};
  Holder<Real<T>> singular_values;
};

namespace detail {

struct AsLstsq {
  template <class T, template <class> class Holder, class Result>
  static Lstsq<T, Holder> read(const std::vector<Result>& results, const Execution& execution) {
    if constexpr (std::same_as<Holder<T>, Matrix<T>>) {
      Lstsq<T> fit{Held<Array>{results[0]}, Held<Array>{results[1]}, 0, Held<Array>{results[3]}};
      copy_bytes(&fit.rank, Device::host(), results[2].data, fit.x.device(), sizeof fit.rank,
                 execution.stream);
      if (fit.rank != fit.x.rows()) fit.residuals = fit.residuals.reshaped(0, 1);
      return fit;
    } else {
      return AsStruct<Lstsq, 0, 1, 2, 3>::read<T, Holder>(results, execution);
    }
  }
};

}  // namespace detail

/// Where the rank is a number, the call waits for it.
template <class A, class B>
  requires InputPair<A, B>
auto lstsq(const A& a, const B& b, const LstsqOptions& options = {}, const Execution& execution = {},
           Statuses* statuses = nullptr) {
  detail::Routine routine{"lstsq", detail::Options{.rcond = options.rcond}};
  routine.must_wait = !BatchInput<A>;
  return detail::solve_as<detail::AsLstsq>(routine, execution, statuses, a, b);
}

namespace async {

template <MatrixInput A, MatrixInput<typename A::Element> B>
auto lstsq(const A& a, const B& b, const LstsqOptions& options = {}, const Execution& execution = {}) {
  return detail::start_as<detail::AsLstsq>({"lstsq", detail::Options{.rcond = options.rcond}}, execution, a,
                                           b);
}

}  // namespace async

namespace into {

/// `residuals` has an entry for each column of b, at any rank and for any shape.
template <ArrayInput A, ArrayInput B, class T = typename A::Element>
  requires std::same_as<T, typename B::Element>
void lstsq(const A& a, const B& b, const OutputOf<A>& x, const Output<Real<T>>& residuals = {},
           const Output<Index>& rank = {}, const Output<Real<T>>& singular_values = {},
           const LstsqOptions& options = {}, const Execution& execution = {},
           const Output<Status>& statuses = {}) {
  detail::solve_into(
      {"lstsq",
       {.rcond = options.rcond,
        .all_residuals = residuals.array.has_value(),
        .values = singular_values.array.has_value()}},
      {detail::array_of(a), detail::array_of(b)},
      detail::OutputArrays{x.array, residuals.array, rank.array, singular_values.array, statuses.array},
      execution);
}

}  // namespace into

}  // namespace eigentile
