// Our types and errors in cuBLAS's terms.
#pragma once

#include <cublas_v2.h>

#include <eigentile/error.hpp>
#include <string>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels {

template <class T>
using CublasType = decltype(for_type<T>(0.0F, 0.0, cuComplex{}, cuDoubleComplex{}));

template <class T>
const CublasType<T>* pointer(const T* data) {
  return reinterpret_cast<const CublasType<T>*>(data);
}
template <class T>
CublasType<T>* pointer(T* data) {
  return reinterpret_cast<CublasType<T>*>(data);
}

/// cuBLAS's complex types are more strictly aligned than the standard's.
template <class T>
struct alignas(sizeof(T)) Constant {
  T value;
  operator const CublasType<T>*() const { return pointer(&value); }
};

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  const std::string message = std::string("cuBLAS failed: ") + cublasGetStatusString(status);
  if (status == CUBLAS_STATUS_ALLOC_FAILED) throw OutOfMemory(message);
  throw ResourceError(message);
}

}  // namespace eigentile::kernels
