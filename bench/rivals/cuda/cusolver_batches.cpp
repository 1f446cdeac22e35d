// The rival on the GPU, for batches.
#include "bench/rivals/cuda/cusolver_calls.hpp"

namespace eigentile::bench::gpu {

#if CUSOLVER_VERSION < 11701  // whose rows then fail
// NOLINTBEGIN(readability-identifier-naming)
constexpr auto cusolverDnXgeev = [](auto...) { return CUSOLVER_STATUS_NOT_SUPPORTED; };
constexpr auto cusolverDnXgeev_bufferSize = cusolverDnXgeev;
constexpr auto cusolverDnXsyevBatched = cusolverDnXgeev;
constexpr auto cusolverDnXsyevBatched_bufferSize = cusolverDnXgeev;
// NOLINTEND(readability-identifier-naming)
#endif

template <class T>
TimedCall BatchRoutines<T>::eigh(const Matrix<T>& a, const Matrix<Real<T>>& values) {
  constexpr const char* name = "cusolverDnXsyevBatched";
  const Index n = a.rows();
  const Index count = values.cols();
  const auto call = [=](auto routine, auto... rest) {
    return routine(handle(), params(), job(true), CUBLAS_FILL_MODE_LOWER, n, type_of<T>, a.data(), n,
                   type_of<Real<T>>, values.data(), type_of<T>, rest..., count);
  };
  std::size_t gpu_bytes = 0;
  std::size_t host_bytes = 0;
  check(call(cusolverDnXsyevBatched_bufferSize, &gpu_bytes, &host_bytes), name);
  const auto on_gpu = workspace<std::byte>(gpu_bytes, Device::gpu());
  const auto on_host = workspace<std::byte>(host_bytes, Device::host());
  return timed(
      name,
      [=](int* info) {
        return call(cusolverDnXsyevBatched, on_gpu.data(), gpu_bytes, on_host.data(), host_bytes, info);
      },
      count);
}

template <class T>
TimedCall BatchRoutines<T>::jacobi_svd(const Matrix<T>& a, const Factors<T>& factors) {
  static gesvdjInfo_t settings = nullptr;
  if (settings == nullptr) check(cusolverDnCreateGesvdjInfo(&settings), "cusolverDnCreateGesvdjInfo");
  const int n = to_int(a.rows());
  const int count = to_int(factors.values.cols());
  const auto bind = [&](auto query, auto routine, auto start, auto... tail) {
    const auto call = [=](auto function, auto... rest) {
      return start(function, n, n, native(a.data()), n, factors.values.data(), native(factors.left.data()), n,
                   native(factors.right.data()), n, rest..., settings, tail...);
    };
    int size = 0;
    check(call(query, &size), "gesvdj");
    const auto work = workspace<T>(size, Device::gpu());
    return timed("gesvdj", [=](int* info) { return call(routine, native(work.data()), size, info); }, count);
  };
  if (count > 1) {
    return bind(
        by_prefix<T>(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
                     cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize),
        by_prefix<T>(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched, cusolverDnCgesvdjBatched,
                     cusolverDnZgesvdjBatched),
        [](auto function, auto... rest) { return function(handle(), job(true), rest...); }, count);
  }
  constexpr int thin = 1;
  return bind(by_prefix<T>(cusolverDnSgesvdj_bufferSize, cusolverDnDgesvdj_bufferSize,
                           cusolverDnCgesvdj_bufferSize, cusolverDnZgesvdj_bufferSize),
              by_prefix<T>(cusolverDnSgesvdj, cusolverDnDgesvdj, cusolverDnCgesvdj, cusolverDnZgesvdj),
              [](auto function, auto... rest) { return function(handle(), job(true), thin, rest...); });
}

template <class T>
TimedCall BatchRoutines<T>::eig(const Matrix<T>& a, const Matrix<Complex<T>>& values,
                                const Matrix<T>& vectors) {
  const Index n = a.rows();
  return with_workspace("cusolverDnXgeev", cusolverDnXgeev_bufferSize, cusolverDnXgeev,  //
                        job(false), job(true), n,                                        //
                        type_of<T>, a.data(), n,                                         //
                        type_of<Complex<T>>, values.data(),                              //
                        type_of<T>, static_cast<T*>(nullptr), n,                         //
                        type_of<T>, vectors.data(), n,                                   //
                        type_of<T>);
}

#define EIGENTILE_INSTANTIATE(T) template struct BatchRoutines<T>;
EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_INSTANTIATE)

}  // namespace eigentile::bench::gpu
