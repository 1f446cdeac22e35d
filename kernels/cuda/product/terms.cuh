#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product/terms.hpp"

namespace eigentile::kernels {

template <class T>
Terms<const Native<T>> native(const Terms<T>& terms) {
  return {native(Tile<const T>(terms.first)), terms.count};
}

template <class T>
struct AddFewTerms {
  Terms<const T> terms;
  Tile<T> sum;
  bool accumulate;

  __device__ void operator()(Index i, Index j) const {
    T total{};
#pragma unroll 8
    for (Index k = 0; k < terms.count; ++k) total += terms[k](i, j);
    sum(i, j) = accumulate ? sum(i, j) + total : total;
  }
};

/// With a thread for each entry, where `add_terms` takes a warp.
template <class T>
void add_few_terms(const CudaContext& context, Terms<const T> terms, Tile<T> sum, bool accumulate = false) {
  for_each_entry(context, sum.rows, sum.cols, AddFewTerms<T>{terms, sum, accumulate});
}

}  // namespace eigentile::kernels
