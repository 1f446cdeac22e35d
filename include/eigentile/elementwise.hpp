// Whole-matrix copies and sums, for algorithms of your own. Each returns once it has submitted a task for
// each tile of its target. Those are ordered with all other tasks on the same tiles.
#pragma once

#include <eigentile/detail/distributed.hpp>
#include <eigentile/input.hpp>

namespace eigentile {

namespace detail {
/// b = alpha a + beta b
template <Scalar T>
void combine(const char* name, T alpha, const Array& a, T beta, const Region<T>& b,
             const Execution& execution);
}  // namespace detail

namespace async {

/// b = alpha a + beta b. The two may overlap. A matrix whose factor is zero is not read.
template <TiledInput A, class T = typename A::Element>
void add(std::type_identity_t<T> alpha, const A& a, std::type_identity_t<T> beta,
         const Region<std::type_identity_t<T>>& b, const Execution& execution = {}) {
  detail::combine<T>("add", alpha, detail::array_of(a), beta, b, execution);
}

/// b = a
template <TiledInput A, class T = typename A::Element>
void copy(const A& a, const Region<std::type_identity_t<T>>& b, const Execution& execution = {}) {
  detail::combine<T>("copy", 1, detail::array_of(a), 0, b, execution);
}

/// a = alpha a. With zero it writes zeros, whatever a held.
template <Scalar T>
void scale(std::type_identity_t<T> alpha, const Region<T>& a, const Execution& execution = {}) {
  detail::combine<T>("scale", 0, detail::array_of(a), alpha, a, execution);
}

/// A copy in tiles of this size, on the same device or the same ranks.
template <TiledInput A, class T = typename A::Element>
TiledMatrix<T> retile(const A& a, Tiling tiling, const Execution& execution = {}) {
  const detail::Array source = detail::array_of(a);
  TiledMatrix<T> tiles(detail::make_like(source, tiling));
  detail::combine<T>("retile", 1, source, 0, tiles, execution);
  return tiles;
}

}  // namespace async

}  // namespace eigentile
