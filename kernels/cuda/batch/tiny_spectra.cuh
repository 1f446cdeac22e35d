// eigh and svd with a thread for each member. False, with nothing queued, unless the members are tiny.
#pragma once

#include "kernels/batch/solvers.hpp"

namespace eigentile::kernels::batch {

template <class T>
bool try_tiny_eigh(const CudaContext&, const Members<T>& a, Index first, Packed<Real<T>> values,
                   Packed<T> vectors, StatusRow);
template <class T>
bool try_tiny_svd(const CudaContext&, const Members<T>& a, Packed<T> u, Packed<Real<T>> s, Packed<T> vh,
                  StatusRow);

}  // namespace eigentile::kernels::batch
