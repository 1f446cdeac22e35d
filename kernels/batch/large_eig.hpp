// The non-symmetric eigenproblem for members that are each worth a whole GPU.
#pragma once

#include "kernels/batch/solvers.hpp"

namespace eigentile::kernels::batch {

/// False during a capture, with an older toolkit, or where the environment would lower the precision.
bool has_large_eig(const CudaContext&);

/// As `eig`, but one member after another. It computes on this thread too, and so waits for the stream.
template <class T>
void large_eig(const CudaContext&, const Members<T>& a, Packed<Complex<T>> values, Packed<Complex<T>> vectors,
               StatusRow);

}  // namespace eigentile::kernels::batch
