// Least squares with a choice that the C++ interface does not offer.
#pragma once

#include <eigentile/batched.hpp>

namespace eigentile::algorithms {

/// The shapes that get residuals. C++ follows NumPy. A C caller's array has room for them at any shape.
enum class Residuals { if_tall, always };

constexpr Index residual_count(Residuals which, Index rows, Index cols, Index sides) {
  return which == Residuals::always || rows > cols ? sides : 0;
}

template <Scalar T>
Lstsq<T, TiledMatrix> fit(const detail::Input<T>& a, const detail::Input<T>& b, const LstsqOptions&,
                          Residuals, const Execution&);

template <Scalar T>
Lstsq<T, Batch> fit_batch(const BatchView<const T>& a, const BatchView<const T>& b, const LstsqOptions&,
                          Residuals, const Execution&, Statuses*);

}  // namespace eigentile::algorithms
