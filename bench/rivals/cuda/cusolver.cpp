// The rival on the GPU, for one matrix.
#include "bench/rivals/cuda/cusolver_calls.hpp"

namespace eigentile::bench::gpu {
namespace {

/// No local, as it may be written until the GPU has finished.
double perturbation = 0;

}  // namespace

double last_svd_perturbation() { return perturbation; }

template <class T>
TimedCall Cusolver<T>::eigh(const Matrix<T>& a, const Matrix<Real<T>>& values, bool with_vectors) {
  const Index n = a.rows();
  return with_workspace("cusolverDnXsyevd", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd,  //
                        job(with_vectors), CUBLAS_FILL_MODE_LOWER, n,                       //
                        type_of<T>, a.data(), n,                                            //
                        type_of<Real<T>>, values.data(),                                    //
                        type_of<T>);
}

template <class T>
TimedCall Cusolver<T>::qr(const Matrix<T>& a, const Matrix<T>& tau) {
  return with_workspace("cusolverDnXgeqrf", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf,  //
                        a.rows(), a.cols(),                                                 //
                        type_of<T>, a.data(), a.rows(),                                     //
                        type_of<T>, tau.data(),                                             //
                        type_of<T>);
}

template <class T>
TimedCall Cusolver<T>::form_q(const Matrix<T>& a, const Matrix<T>& tau) {
  const auto query = by_prefix<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                  cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
  const auto orgqr = by_prefix<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
  const int m = to_int(a.rows());
  const int k = to_int(tau.size());
  int size = 0;
  check(query(handle(), m, k, k, native(a.data()), m, native(tau.data()), &size), "cuSOLVER orgqr");
  const auto work = workspace<T>(size, Device::gpu());
  return timed("cuSOLVER orgqr", [=](int* info) {
    return orgqr(handle(), m, k, k, native(a.data()), m, native(tau.data()), native(work.data()), size, info);
  });
}

/// gesvdp needs room for U and V even when it is asked for values only.
template <class T>
TimedCall Cusolver<T>::svd(const Matrix<T>& a, const Factors<T>& factors, bool with_vectors) {
  const auto gesvdp = [](auto... arguments) { return cusolverDnXgesvdp(arguments..., &perturbation); };
  constexpr int thin = 1;
  return with_workspace("cusolverDnXgesvdp", cusolverDnXgesvdp_bufferSize, gesvdp,  //
                        job(with_vectors), thin, a.rows(), a.cols(),                //
                        type_of<T>, a.data(), a.rows(),                             //
                        type_of<Real<T>>, factors.values.data(),                    //
                        type_of<T>, factors.left.data(), a.rows(),                  //
                        type_of<T>, factors.right.data(), a.cols(),                 //
                        type_of<T>);
}

#define EIGENTILE_INSTANTIATE(T) template struct Cusolver<T>;
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::gpu
