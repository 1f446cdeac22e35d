#include "tests/contention/kernel_paths.hpp"

#include <cuda_runtime_api.h>

#include <string_view>

#include "tests/batch/members.hpp"
#include "tests/support/cholesky.hpp"

namespace eigentile::test {
namespace {

template <class T>
std::size_t hash_of(const Matrix<T>& result) {
  const Matrix<T> host = result.to(Device::host());
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(host.data()), host.size() * sizeof(T)});
}
template <class T>
std::size_t hash_of(const Batch<T>& result) {
  return hash_of(result.elements());
}
template <class Result>
std::size_t hash_of(const Result& result) {
  if constexpr (requires { result.rank; }) {
    return hash_of(result.x) + hash_of(result.residuals) + hash_of(result.singular_values);
  } else if constexpr (requires { result.vh; }) {
    return hash_of(result.u) + hash_of(result.s) + hash_of(result.vh);
  } else {
    const auto& [first, second] = result;
    return hash_of(first) + hash_of(second);
  }
}

enum class Entries {
  gaussian,
  /// Defeats Cholesky QR, and lowers the rank.
  repeated_columns,
  /// Rows and columns shrink until their squares underflow, in any type.
  graded,
};

template <class T>
Matrix<T> matrix(Index rows, Index cols, Entries entries = Entries::gaussian, Index count = 1) {
  const Dense noise = gaussian(rows, cols * count, is_complex<T>);
  const auto grade = [](Index i, Index size) {
    return std::pow(std::numeric_limits<Real<T>>::min(),
                    0.4 * static_cast<double>(i) / static_cast<double>(size));
  };
  return narrow<T>(generate(rows, cols * count,
                            [&](Index i, Index j) {
                              if (entries == Entries::gaussian) return noise(i, j);
                              if (entries == Entries::graded)
                                return noise(i, j) * grade(i, rows) * grade(j % cols, cols);
                              return noise(i, j / 2) * (j % 2 == 0 ? 1 : 1e4);
                            }),
                   Device::gpu());
}

template <class T>
Batch<T> batch(Index count, Index rows, Index cols, Entries entries = Entries::gaussian) {
  return {matrix<T>(rows, cols, entries, count), {count}, rows, cols};
}

template <class T>
Batch<T> definite(Index count, Index order) {
  return matrix_powerh(batch<T>(count, order, order), 2, {.shift = 4 * std::sqrt(order)});
}

template <class T>
Matrix<T> cholesky_of_gram(const Matrix<T>& a) {
  const TiledMatrix<T> gram = async::matmul(a.view().adjoint(), a.view());
  cholesky_on_gpu(gram);
  return gram.get();
}

/// Every other row, so that neither stride is one.
template <class T>
View<const T> strided(const Matrix<T>& a) {
  return {a.data(), a.rows() / 2, a.cols(), 2, a.rows(), a.device()};
}

Execution tiled(Execution execution, Index cols) {
  execution.tiling = Tiling{0, cols};
  return execution;
}

template <class T>
Batch<T> with_a_failure(Batch<T> a) {
  const T not_a_number = std::numeric_limits<Real<T>>::quiet_NaN();
  detail::copy_bytes(a[a.count() / 2].data, a.device(), &not_a_number, Device::host(), sizeof(T));
  return a;
}

/// Its failed members become NaN in stream order.
template <class T>
Qr<T, Batch> qr_without_waiting(const Batch<T>& a, Execution execution) {
  execution.wait = false;
  const Qr<T, Batch> factors = qr(a, QrMode::reduced, execution);
  cudaStreamSynchronize(execution.stream);
  return factors;
}

// The inputs are made once, when the path is.
#define PATH(call, ...)                                                                                   \
  KernelPath {                                                                                            \
    #call " of " #__VA_ARGS__, [inputs = std::array{__VA_ARGS__}]([[maybe_unused]] const Execution& on) { \
      const auto& a = inputs.front();                                                                     \
      [[maybe_unused]] const auto& b = inputs.back();                                                     \
      return hash_of(call);                                                                               \
    }                                                                                                     \
  }

}  // namespace

template <class T>
std::vector<KernelPath> kernel_paths() {
  using enum Entries;
  return {
      PATH(eigh(a, {}, on), matrix<T>(700, 700)),
      PATH(eigh(a, {}, on), matrix<T>(1300, 1300, graded)),
      PATH(eigh(a, {}, tiled(on, 512)), matrix<T>(1100, 1100)),
      PATH(eigvalsh(a, {}, on), matrix<T>(2100, 2100)),
      PATH(svd(a, SvdMode::full, on), matrix<T>(1100, 1100)),
      PATH(svdvals(a, on), matrix<T>(600, 500, graded)),
      PATH(qr(a, QrMode::reduced, on), matrix<T>(2000, 600)),
      PATH(qr(a, QrMode::reduced, tiled(on, 512)), matrix<T>(2000, 1100)),
      PATH(qr(a, QrMode::reduced, on), matrix<T>(40000, 100)),
      PATH(qr(a, QrMode::reduced, on), matrix<T>(2000, 100, repeated_columns)),
      PATH(qr(a, QrMode::reduced, on), matrix<T>(40000, 40, repeated_columns)),
      PATH(qr_raw(strided(a), on), matrix<T>(1000, 300)),
      PATH(lstsq(a, b, {}, on), matrix<T>(900, 200), matrix<T>(900, 8)),
      PATH(lstsq(a, b, {}, on), matrix<T>(900, 100, repeated_columns), matrix<T>(900, 8)),
      PATH(lstsq(a, b, {}, on), matrix<T>(40, 900), matrix<T>(40, 8)),
      PATH(lstsq(a, b, {}, on), matrix<T>(40, 900, graded), matrix<T>(40, 8)),
      PATH(async::eigh(a, {}, on).vectors.get(), matrix<T>(700, 700)),
      PATH(eig(a, on), matrix<T>(260, 260)),
      PATH(cholesky_of_gram(a), matrix<T>(600, 300)),
      PATH(eigh(a, {.subset = Range{7, 40}}, on), matrix<T>(2100, 2100)),
      PATH(polar(a, on), matrix<T>(500, 450)),
      PATH(polar(a, on), batch<T>(200, 12, 20)),
      PATH(matrix_powerh(a, 3, {}, on), batch<T>(3, 500, 500)),
      PATH(matrix_exph(a, {}, on), batch<T>(400, 50, 50)),
      PATH(pinv(a, {}, on), batch<T>(200, 20, 12)),
      PATH(cond(a, on), batch<T>(3, 300, 300)),
      PATH(cholesky(a, Triangle::lower, on), definite<T>(300, 40)),
      PATH(solve_triangular(a, b, {}, on), definite<T>(300, 40), batch<T>(300, 40, 7)),
      PATH(eigh(a, b, {.type = 3}, on), batch<T>(200, 30, 30), definite<T>(200, 30)),
      PATH(eigh(a, b, {}, on), batch<T>(1, 700, 700), definite<T>(1, 700)),

      PATH(eigh(a, {}, on), batch<T>(3, 500, 500)),
      PATH(eigh(a, {}, on), batch<T>(10, 800, 800)),
      PATH(svd(a, SvdMode::thin, on), batch<T>(6, 500, 450, graded)),
      PATH(qr(a, QrMode::reduced, on), batch<T>(4, 1500, 520, repeated_columns)),

      PATH(eigh(a, {}, on), batch<T>(20000, 2, 2)),
      PATH(eigh(a, {}, on), batch<T>(20000, 3, 3)),
      PATH(eigh(a, {}, on), batch<T>(5000, 5, 5)),
      PATH(svd(a, SvdMode::full, on), batch<T>(20000, 2, 2)),
      PATH(svd(a, SvdMode::full, on), batch<T>(20000, 3, 3)),
      PATH(svd(a, SvdMode::full, on), batch<T>(5000, 4, 6)),
      PATH(eigh(a, {}, on), batch<T>(200, 31, 31)),
      PATH(svd(a, SvdMode::thin, on), batch<T>(200, 70, 29)),
      PATH(svd(a, SvdMode::thin, on), batch<T>(200, 12, 20, graded)),
      PATH(eigh(a, {}, tiled(on, 200)), batch<T>(400, 50, 50)),
      PATH(eigh(a, {}, tiled(on, 200)), batch<T>(200, 130, 130)),
      PATH(eigh(a, {}, tiled(on, 200)), batch<T>(16, 400, 400, graded)),
      PATH(eigvalsh(a, {}, tiled(on, 200)), batch<T>(200, 130, 130)),
      PATH(svd(a, SvdMode::thin, tiled(on, 200)), batch<T>(400, 20, 20, graded)),
      PATH(svd(a, SvdMode::thin, tiled(on, 200)), batch<T>(200, 70, 60)),
      PATH(svd(a, SvdMode::thin, tiled(on, 200)), batch<T>(8, 260, 250)),
      PATH(eig(a, tiled(on, 200)), batch<T>(400, 12, 12, graded)),
      PATH(eig(a, tiled(on, 200)), batch<T>(200, 50, 50)),
      PATH(qr(a, QrMode::reduced, on), batch<T>(20000, 2, 2)),
      PATH(qr(a, QrMode::reduced, on), batch<T>(20000, 3, 3)),
      PATH(qr(a, QrMode::reduced, on), batch<T>(5000, 16, 16)),
      PATH(qr(a, QrMode::reduced, tiled(on, 200)), batch<T>(400, 70, 70)),
      PATH(qr(a, QrMode::reduced, tiled(on, 200)), batch<T>(200, 1100, 5)),
      PATH(qr(a, QrMode::reduced, tiled(on, 200)), batch<T>(20, 1100, 70)),
      PATH(lstsq(a, b, {}, tiled(on, 200)), batch<T>(400, 60, 20), batch<T>(400, 60, 3)),
      PATH(lstsq(a, b, {}, tiled(on, 200)), batch<T>(400, 60, 20, repeated_columns), batch<T>(400, 60, 3)),
      PATH(lstsq(a, b, {}, tiled(on, 200)), batch<T>(400, 4, 100), batch<T>(400, 4, 3)),
      PATH(lstsq(a, b, {}, tiled(on, 200)), batch<T>(40, 150, 70), batch<T>(40, 150, 3)),
      PATH(qr_without_waiting(a, on), with_a_failure(batch<T>(3000, 8, 8))),

      PATH(matmul(a, b, on), batch<T>(5000, 5, 5), batch<T>(5000, 5, 5)),
      PATH(matmul(a, b, on), batch<T>(50, 100, 100), batch<T>(50, 100, 100)),
      PATH(matmul(strided(a), b, on), matrix<T>(600, 300), matrix<T>(300, 300)),
      PATH(matmul(a, b, on), matrix<T>(3, 100000), matrix<T>(100000, 3)),
      PATH(matmul(a, b, on), matrix<T>(7, 100000), matrix<T>(100000, 8)),
      PATH(matmul(a, b, on), matrix<T>(100000, 3), matrix<T>(3, 4)),
  };
}

template <class T>
std::vector<KernelPath> kernel_paths_of_a_small_gpu() {
  return {
      PATH(svd(a, SvdMode::full, on), matrix<T>(600, 600)),
      PATH(eigh(a, {}, on), matrix<T>(1100, 1100)),
      PATH(qr(a, QrMode::reduced, on), matrix<T>(3000, 600)),
      PATH(eigh(a, {}, tiled(on, 200)), batch<T>(60, 130, 130)),
      PATH(eigh(a, {}, tiled(on, 200)), batch<T>(8, 400, 400)),
      PATH(eigh(a, {}, on), batch<T>(3, 700, 700)),
      PATH(svd(a, SvdMode::thin, on), batch<T>(3, 500, 450)),
      PATH(qr(a, QrMode::reduced, on), batch<T>(3, 1500, 520)),
  };
}

template <class T>
std::vector<KernelPath> kernel_paths_by_columns() {
  const Matrix<T> on_host = matrix<T>(streamed_order, streamed_order).to(Device::host());
  return {PATH(eigh(a, {}, on), on_host), PATH(svd(a, SvdMode::thin, on), on_host)};
}

#define INSTANTIATE(T)                                           \
  template std::vector<KernelPath> kernel_paths<T>();            \
  template std::vector<KernelPath> kernel_paths_by_columns<T>(); \
  template std::vector<KernelPath> kernel_paths_of_a_small_gpu<T>();
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::test
