// As `eigh` and `svd`. False, with nothing done, for members that are worth the padding of vector registers.
#pragma once

#include "kernels/batch/solvers.hpp"

namespace eigentile::kernels::batch {

template <class T>
bool try_tiny_eigh(const Members<T>& a, Index first, Packed<Real<T>> values, Packed<T> vectors, StatusRow);

template <class T>
bool try_tiny_svd(const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh, StatusRow);

}  // namespace eigentile::kernels::batch
