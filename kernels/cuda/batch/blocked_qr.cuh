#pragma once

#include "kernels/cuda/batch/team.cuh"

namespace eigentile::kernels::batch {

/// `qr` for members with both sides over `largest_unblocked_order`.
template <class T>
void blocked_qr(const CudaContext&, const Members<T>& a, Packed<T> q, Packed<T> r, Status* statuses);

}  // namespace eigentile::kernels::batch
