// Matrix products. See docs/matmul.md.
#pragma once

#include <eigentile/detail/forms.hpp>

namespace eigentile {

namespace detail {

/// A TiledMatrix does not go with a batch.
template <class A, class B, class T = typename A::Element>
concept Factors = ArrayInput<A> && ArrayInput<B> && std::same_as<T, typename B::Element> &&
                  !(BatchInput<A> && TiledInput<B>) && !(BatchInput<B> && TiledInput<A>);

}  // namespace detail

/// The product a b, as a Matrix. For a transposed or conjugated operand, pass `transposed()` or `adjoint()`
/// of a view.
///
/// If either is a batch, it is a Batch of the members' products, with the batch axes broadcast as NumPy does.
/// A View or a Matrix then counts as a batch with no axes. The members of that result are row-major, so that
/// all of it is in C's order.
template <class A, class B>
  requires detail::Factors<A, B>
auto matmul(const A& a, const B& b, const Execution& execution = {}) {
  return detail::solve_as<detail::AsMatrix>(
      {"matmul", detail::Options{.row_major = BatchInput<A> || BatchInput<B>}}, execution, nullptr, a, b);
}

namespace async {

template <MatrixInput A, MatrixInput<typename A::Element> B>
TiledMatrix<typename A::Element> matmul(const A& a, const B& b, const Execution& execution = {}) {
  return detail::start_as<detail::AsMatrix>({"matmul"}, execution, a, b);
}

}  // namespace async

namespace into {

/// Packed members are written in place in either order.
template <class A, class B>
  requires detail::Factors<A, B>
void matmul(const A& a, const B& b, const OutputOf<A>& c, const Execution& execution = {}) {
  detail::solve_into({"matmul"}, {detail::array_of(a), detail::array_of(b)},
                     detail::OutputArrays{c.array, std::nullopt}, execution);
}

}  // namespace into

}  // namespace eigentile
