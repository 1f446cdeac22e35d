// Linear least squares.
#pragma once

#include <eigentile/input.hpp>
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
template <Scalar T>
Lstsq<T, TiledMatrix> lstsq(const Input<T>& a, const Input<T>& b, const LstsqOptions&, const Execution&);
}

namespace async {

template <MatrixInput A, MatrixInput<typename A::Element> B>
auto lstsq(const A& a, const B& b, const LstsqOptions& options = {}, const Execution& execution = {}) {
  return detail::lstsq<typename A::Element>(a, b, options, execution);
}

}  // namespace async

template <MatrixInput A, MatrixInput<typename A::Element> B>
Lstsq<typename A::Element> lstsq(const A& a, const B& b, const LstsqOptions& options = {},
                                 const Execution& execution = {}) {
  const auto pending = async::lstsq(a, b, options, execution);
  const Index rank = pending.rank.get().to(Device::host())[0];
  using Residuals = Matrix<Real<typename A::Element>>;
  return {pending.x.get(),
          rank == pending.x.rows() ? pending.residuals.get() : Residuals(0, 1, pending.x.device()), rank,
          pending.singular_values.get()};
}

}  // namespace eigentile
