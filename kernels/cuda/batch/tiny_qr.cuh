#pragma once

#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// What the registers hold.
template <class T>
inline constexpr int largest_tiny_side = sizeof(T) <= 8 ? warp_size : warp_size / 2;

/// `qr` for members with no side over `largest_tiny_side`.
template <class T>
void tiny_qr(const CudaContext&, const Members<T>& a, Packed<T> q, Packed<T> r, Status* statuses);

}  // namespace eigentile::kernels::batch
