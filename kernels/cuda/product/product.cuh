#pragma once

#include "kernels/cuda/launch.cuh"
#include "kernels/product/product.hpp"

namespace eigentile::kernels {

template <class T>
Product<Native<T>> native(const Product<T>& product) {
  return {native(product.a), native(product.b), native(product.c), product.accumulate};
}

}  // namespace eigentile::kernels
