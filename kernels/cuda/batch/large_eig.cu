// cuSOLVER's Xgeev, with our scaling before it and our check of the vectors after it. It always balances, and
// that can spoil them.
#include <cublas_v2.h>

#include <eigentile/blas.hpp>
#include <memory>
#include <numeric>
#include <vector>

#include "kernels/batch/large_eig.hpp"
#include "kernels/batch/schur_vectors.hpp"
#include "kernels/cuda/batch/team.cuh"
#include "kernels/cuda/cusolver.hpp"
#include "kernels/least_squares/least_squares.hpp"

namespace eigentile::kernels::batch {
namespace {

/// Up to it, our own kernel takes a few seconds at most, and can mend vectors without giving up balancing.
constexpr Index largest_mended_order = 1024;

template <class T>
std::vector<T> read_back(const CudaContext& context, const T* data, Index count) {
  std::vector<T> entries(count);
  check(cudaMemcpyAsync(entries.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost, context.stream()));
  check(cudaStreamSynchronize(context.stream()));
  return entries;
}

struct Survey {
  /// The bits of the largest part. Those of magnitudes are ordered as they are.
  unsigned long long largest;
  unsigned long long zeros;
};

template <class S>
struct SurveyEntry {
  View<const S> source;
  Survey* survey;

  __device__ void operator()(Index i, Index j) const {
    const auto mine = std::bit_cast<unsigned long long>(largest_part(source(i, j)));
    if (mine > survey->largest) atomicMax(&survey->largest, mine);
    if (mine == 0) atomicAdd(&survey->zeros, 1);
  }
};

/// target = source * 2^exponent + shift I
template <class S, class T>
struct Load {
  View<const S> source;
  Tile<T> target;
  int exponent;
  Real<T> shift;

  __device__ void operator()(Index i, Index j) const {
    target(i, j) = T(times_power_of_two(entry_of(source, {}, i, j), exponent)) + (i == j ? shift : 0);
  }
};

template <class C>
struct Unscale {
  C* values;
  int exponent;
  Real<C> shift;

  __device__ void operator()(Index j, Index) const {
    values[j] = times_power_of_two(values[j] - shift, exponent);
  }
};

/// A conjugate pair comes as its real and imaginary parts, in two columns.
template <class C>
struct UnpackPairs {
  Tile<Real<C>> packed;
  const C* values;
  Tile<C> vectors;

  __device__ void operator()(Index i, Index j) const {
    const Real<C> imag = values[j].imag();
    vectors(i, j) =
        imag < 0 ? C(packed(i, j - 1), -packed(i, j)) : C(packed(i, j), imag > 0 ? packed(i, j + 1) : 0);
  }
};

template <class C>
struct ScaleByValues {
  Tile<C> vectors;
  const C* values;
  int exponent;
  Tile<C> product;

  __device__ void operator()(Index i, Index j) const {
    product(i, j) = vectors(i, j) * times_power_of_two(values[j], exponent);
  }
};

__global__ void set_status(StatusRow statuses, Status status) { statuses.set(0, status); }

#if CUSOLVER_VERSION >= 11701
constexpr bool toolkit_has_geev = true;
#else
constexpr bool toolkit_has_geev = false;
constexpr auto cusolverDnXgeev = [](auto...) { return CUSOLVER_STATUS_NOT_SUPPORTED; };
constexpr auto cusolverDnXgeev_bufferSize = cusolverDnXgeev;
#endif

/// The workspace for one member at a time.
template <class T, class C = Complex<T>>
class Geev {
 public:
  Geev(const CudaContext& context, Index n, bool vectors)
      : context_(context),
        a_(context.scratch<C>(n, n)),
        spare_(context.scratch<C>(n, vectors ? n : 0)),
        squares_(context.scratch<Real<T>>(n)),
        survey_(context.scratch<Survey>(1).data),
        info_(context.scratch<int>(1).data) {
    cusolverDnParams_t made = nullptr;
    check(cusolverDnCreateParams(&made));
    parameters_.reset(made);
    std::size_t host_bytes = 0;
    check(call(cusolverDnXgeev_bufferSize, a_.data, spare_.data, &device_bytes_, &host_bytes));
    on_device_ = context.scratch<std::byte>(static_cast<Index>(device_bytes_)).data;
    on_host_.resize(host_bytes);
  }

  /// None if the member is left to our own kernel.
  std::optional<Status> solve(View<const T> member, Tile<C> values, Tile<C> vectors) {
    set_to_zero(context_, survey_, sizeof *survey_);
    for_each_entry(context_, member.rows, member.cols, SurveyEntry<Native<T>>{native(member), survey_});
    const Survey survey = read_back(context_, survey_, 1)[0];
    const auto largest = std::bit_cast<double>(survey.largest);
    if (largest == infinity) return Status::non_finite;

    // Up to this exponent, no product of two entries overflows.
    using Limits = std::numeric_limits<Real<T>>;
    const int safe = excess_exponent(largest, Limits::max_exponent / 2 - Limits::digits);
    const int unit = excess_exponent(largest, 0);
    // In double complex, cuSOLVER 12.0.4 traps on matrices such as permutations, which ends the process's use
    // of the GPU. It does not once they are shifted.
    const bool may_trap = sizeof(T) == 16 && 2 * static_cast<Index>(survey.zeros) > member.rows * member.cols;
    if (!may_trap && run(member, safe, 0, values, vectors) &&
        holds(balanced_residual_limit, member, unit, values, vectors))
      return Status::ok;
    if (member.rows <= largest_mended_order) return std::nullopt;
    // With a diagonal this large, rows and columns have about the same norms, and balancing leaves them
    // alone.
    if (run(member, unit, 2 * std::max<Real<T>>(longest_column(member, unit), 1), values, vectors) &&
        holds(mended_residual_limit, member, unit, values, vectors))
      return Status::ok;
    return std::nullopt;
  }

 private:
  cusolverStatus_t call(auto routine, void* values, void* vectors, auto... workspace) const {
    constexpr cudaDataType own = for_type<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
    constexpr cudaDataType complex = for_type<C>(0, 0, CUDA_C_32F, CUDA_C_64F);
    const Index n = a_.rows;
    return routine(context_.cusolver(), parameters_.get(), CUSOLVER_EIG_MODE_NOVECTOR,
                   spare_.empty() ? CUSOLVER_EIG_MODE_NOVECTOR : CUSOLVER_EIG_MODE_VECTOR, n, own, a_.data, n,
                   complex, values, own, nullptr, 1, own, vectors, n, own, workspace...);
  }

  /// On the member over 2^exponent, plus a multiple of the identity. Whether it has converged.
  bool run(View<const T> member, int exponent, Real<T> shift, Tile<C> values, Tile<C> vectors) {
    const Index n = a_.rows;
    const double true_mean = shift == 0 ? 0 : mean_of_diagonal(member, exponent);
    const Tile<T> a{reinterpret_cast<T*>(a_.data), n, n, n};
    for_each_entry(context_, n, n, Load<Native<T>, Native<T>>{native(member), native(a), -exponent, shift});
    check(call(cusolverDnXgeev, values.data, is_complex<T> ? vectors.data : spare_.data, on_device_,
               device_bytes_, on_host_.data(), on_host_.size(), info_));
    const auto is_finite = [](C value) { return largest_part(value) < infinity; };
    if (read_back(context_, info_, 1)[0] != 0 ||
        !std::ranges::all_of(read_back(context_, values.data, n), is_finite))
      return false;
    if (!is_complex<T> && !vectors.empty()) {
      const Tile<Real<T>> packed{reinterpret_cast<Real<T>*>(spare_.data), n, n, n};
      for_each_entry(context_, n, n, UnpackPairs<Native<C>>{packed, native(values).data, native(vectors)});
    }
    // The iteration's rounding errors move all values alike by a part of the shift, and the trace shows how
    // far.
    if (shift != 0) shift = static_cast<Real<T>>(mean_real_part(values.data, shift) + shift - true_mean);
    for_each_entry(context_, n, 1, Unscale<Native<C>>{native(values).data, exponent, shift});
    if (!vectors.empty()) normalize_phases(context_, vectors, {});
    return true;
  }

  /// Of as many entries as the order, less `offset`.
  double mean_real_part(const C* entries, double offset) const {
    const std::vector<C> all = read_back(context_, entries, a_.rows);
    const auto add = [&](double sum, C entry) { return sum + (entry.real() - offset); };
    return std::accumulate(all.begin(), all.end(), 0.0, add) / static_cast<double>(a_.rows);
  }
  /// Of the member over 2^exponent. It overwrites `a_`.
  double mean_of_diagonal(View<const T> member, int exponent) {
    member.row_stride += member.col_stride;
    for_each_entry(context_, a_.rows, 1,
                   Load<Native<T>, Native<C>>{native(member), native(a_), -exponent, 0});
    return mean_real_part(a_.data, 0);
  }

  Real<T> longest_column(Tile<C> a) {
    squared_column_norms<C>(context_, a, {}, squares_);
    return std::sqrt(std::ranges::max(read_back(context_, squares_.data, a.cols)));
  }
  /// Of the member over 2^exponent, which is left in `a_`.
  Real<T> longest_column(View<const T> member, int exponent) {
    for_each_entry(context_, a_.rows, a_.cols,
                   Load<Native<T>, Native<C>>{native(member), native(a_), -exponent, 0});
    return longest_column(a_);
  }

  bool holds(int limit, View<const T> member, int exponent, Tile<C> values, Tile<C> vectors) {
    if (vectors.empty()) return true;
    const Index n = a_.rows;
    const Real<T> norm = longest_column(member, exponent);
    for_each_entry(context_, n, n,
                   ScaleByValues<Native<C>>{native(vectors), native(values).data, -exponent, native(spare_)});
    blas::gemm<C>(context_, Op::none, Op::none, 1, a_, vectors, -1, spare_);
    return longest_column(spare_) <=
           static_cast<Real<T>>(limit * n) * std::numeric_limits<Real<T>>::epsilon() * norm;
  }

  const CudaContext& context_;
  /// For Xgeev these two hold real entries if the member does. The check needs them complex.
  Tile<C> a_, spare_;
  Tile<Real<T>> squares_;
  Survey* survey_;
  int* info_;
  std::unique_ptr<cusolverDnParams, decltype(&cusolverDnDestroyParams)> parameters_{nullptr,
                                                                                    cusolverDnDestroyParams};
  void* on_device_ = nullptr;
  std::size_t device_bytes_ = 0;
  std::vector<std::byte> on_host_;
};

}  // namespace

bool has_large_eig(const CudaContext& context) {
  cudaStreamCaptureStatus capture{};
  check(cudaStreamIsCapturing(context.stream(), &capture));
  // Ours is pedantic only if the environment calls for that, and cuSOLVER's own handle cannot be made so.
  cublasMath_t math = CUBLAS_PEDANTIC_MATH;
  return toolkit_has_geev && capture == cudaStreamCaptureStatusNone &&
         cublasGetMathMode(context.cublas(), &math) == CUBLAS_STATUS_SUCCESS && math == CUBLAS_DEFAULT_MATH;
}

template <class T>
void large_eig(const CudaContext& context, const Members<T>& a, Packed<Complex<T>> values,
               Packed<Complex<T>> vectors, StatusRow statuses) {
  Geev<T> geev(context, a.rows(), !vectors.empty());
  for (Index k = 0; k < a.count(); ++k) {
    const StatusRow own{statuses.each + k, statuses.flag};
    if (const std::optional<Status> status = geev.solve(a[k], values[k], vectors[k])) {
      launch(context, set_status, {.threads = 1}, own, *status);
    } else {
      eig(context, Members<T>{a[k]}, values.from(k), vectors.from(k), own);
    }
  }
}

#define INSTANTIATE(T)                                                                                      \
  template void large_eig<T>(const CudaContext&, const Members<T>&, Packed<Complex<T>>, Packed<Complex<T>>, \
                             StatusRow);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::kernels::batch
