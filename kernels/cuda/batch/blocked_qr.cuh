#pragma once

#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// `qr` for members whose `qr_method` is `in_lock_step`.
template <class T>
void blocked_qr(const CudaContext&, const Members<T>& a, Packed<T> q, Packed<T> r, StatusRow statuses);

}  // namespace eigentile::kernels::batch
