// What the solvers accept. None of them changes its input.
#pragma once

#include <concepts>
#include <eigentile/detail/array.hpp>
#include <optional>
#include <vector>

namespace eigentile {

namespace detail {
template <class A>
struct ElementOfInput {
  using Type = typename A::Element;
};
template <class Member>
struct ElementOfInput<std::vector<Member>> : ElementOfInput<Member> {};
template <class A>
using ElementOf = typename ElementOfInput<A>::Type;
}  // namespace detail

/// A TiledMatrix, any Region of one, or the adjoint of either. It may still be being computed.
template <class A, class T = typename A::Element>
concept TiledInput = Scalar<T> && (std::derived_from<A, Region<T>> || std::same_as<A, Adjoint<T>>);

/// One of those, a Matrix or a View. An asynchronous call keeps all but a View alive; the memory behind that
/// must outlive it.
template <class A, class T = typename A::Element>
concept MatrixInput = Scalar<T> && (std::derived_from<A, View<T>> || std::derived_from<A, View<const T>> ||
                                    std::derived_from<A, Matrix<T>> || TiledInput<A, T>);

/// A std::vector of views or matrices, of any sizes.
template <class A>
concept ListInput = std::same_as<A, std::vector<typename A::value_type>> &&
                    MatrixInput<typename A::value_type> && !TiledInput<typename A::value_type>;

template <class A>
concept BatchOrList = BatchInput<A> || ListInput<A>;

/// A batch gives a result made of batches, with its own leading dimensions, and a list a std::vector of
/// results. By default a member that fails throws, and `Error::member` is its number. Given `statuses`, a
/// solver stores one for each member there instead, and the results of those that failed are NaN.
template <class A>
concept SolverInput = MatrixInput<A> || BatchOrList<A>;

/// A matrix, or a batch.
template <class A>
concept ArrayInput = MatrixInput<A> || BatchInput<A>;

/// The two inputs of one problem: matrices, batches with the same dimensions, or lists of one length.
template <class A, class B>
concept InputPair =
    SolverInput<A> && SolverInput<B> && std::same_as<detail::ElementOf<A>, detail::ElementOf<B>> &&
    (BatchInput<A> == BatchInput<B>) && (ListInput<A> == ListInput<B>);

/// Where a solver in the namespace `into` writes one result: on the input's device, with its batch axes.
/// An empty one stands for a result that is not wanted. Packed column-major members are written in place;
/// other layouts, and memory that the input has too, by way of a copy.
template <class T>
struct Output {
  Output() = default;
  Output(const View<T>& view) : array(detail::array_of(view)) {}
  Output(const Matrix<T>& matrix) : array(detail::array_of(matrix)) {}
  Output(const BatchView<T>& view) : array(detail::array_of(view)) {}
  Output(const Batch<T>& batch) : array(detail::array_of(batch)) {}

  /// For the library's own templates.
  std::optional<detail::Array> array;
};

/// For a result of the input's own type.
template <ArrayInput A>
using OutputOf = Output<typename A::Element>;

}  // namespace eigentile
