#include "bench/matmul/contest.hpp"

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <eigentile/matmul.hpp>
#include <eigentile/memory.hpp>

#include "bench/common/matrices.hpp"
#include "bench/rivals/gemm.hpp"

namespace eigentile::bench::products {
namespace {

/// The broadcast is of `length` vectors with this many square matrices of this order.
constexpr Index broadcast_matrices = 160;
constexpr Index broadcast_order = 27;
constexpr Index broadcast_inner_axis = 1024;

template <class T>
View<const T> applied(Op op, const Matrix<T>& a) {
  return op == Op::none ? a.view() : a.view().adjoint();
}

/// The column-major op(a) op(b) that the rival computes, and our call for the same entries.
template <class T>
struct Operands {
  Op op_a = Op::none;
  Matrix<T> a;
  Op op_b = Op::none;
  Matrix<T> b;
  /// If not empty, the matrices of a broadcast, which `a` has folded by hand.
  Matrix<T> members{};

  Matrix<T> multiply() const {
    if (members.size() == 0) return matmul(applied(op_a, a), applied(op_b, b));
    const Index count = b.cols();
    const Index inner = count % broadcast_inner_axis == 0 ? broadcast_inner_axis : 1;
    const Batch<T> vectors(b, {count / inner, inner, 1}, 1, broadcast_order);
    const Batch<T> matrices(members, {1, 1, broadcast_matrices}, broadcast_order, broadcast_order);
    return matmul(vectors, matrices.transposed()).elements().reshaped(a.rows(), count);
  }
};

/// Row-major matrices become the transpose of all of them side by side.
template <class T>
Matrix<T> folded_by_hand(const Matrix<T>& members) {
  const Matrix<T> source = on(Device::host(), members);
  const Matrix<T> folded(broadcast_matrices * broadcast_order, broadcast_order);
  for (Index member = 0; member < broadcast_matrices; ++member) {
    for (Index l = 0; l < broadcast_order; ++l) {
      for (Index j = 0; j < broadcast_order; ++j) {
        folded(member * broadcast_order + j, l) =
            source[(member * broadcast_order + l) * broadcast_order + j];
      }
    }
  }
  return on(members.device(), folded);
}

template <class T>
Operands<T> operands_of(const Case& product, Device device) {
  const auto draw = [&](Op op_a, Index a_rows, Index a_cols, Op op_b, Index b_rows,
                        Index b_cols) -> Operands<T> {
    // From one Gaussian matrix, so that the two differ; and b starts as aligned as a does.
    const Index a_size = (a_rows * a_cols + 63) / 64 * 64;
    const Matrix<T> both = make_matrix<T>(a_size + b_rows * b_cols, 1, device, Gaussian{});
    return {op_a, both.reshaped(a_rows, a_cols), op_b, both.reshaped(b_rows, b_cols, a_size)};
  };
  const Index length = product.length;
  const Index width = product.width;
  switch (product.kind) {
    case Kind::first_call:
    case Kind::inner: return draw(Op::none, width, length, Op::adjoint, width, length);
    case Kind::inner_columns: return draw(Op::adjoint, length, width, Op::none, length, width);
    case Kind::tall: return draw(Op::none, width, width, Op::none, width, length);
    case Kind::tall_columns:
    case Kind::square: return draw(Op::none, length, width, Op::none, width, width);
    case Kind::broadcast: break;
  }
  Operands<T> operands = draw(Op::none, broadcast_matrices * broadcast_order, broadcast_order, Op::none,
                              broadcast_order, length);
  operands.members = operands.a;
  operands.a = folded_by_hand(operands.members);
  return operands;
}

template <class T>
Figures contest(const Case& product, Device data, const Repeats& repeats) {
  const Operands<T> operands = operands_of<T>(product, data);
  const auto error_of = [&](const Matrix<T>& c) {
    return error_of_product(operands.op_a, operands.a, operands.op_b, operands.b, c);
  };
  Figures figures;
  Matrix<T> c;
  const std::size_t bytes_before = memory_usage(data).in_use;
  reset_peak_memory();
  figures.ours = time_repeatedly(
      [&](Stopwatch& watch) {
        c = {};
        watch.time([&] { c = operands.multiply(); });
      },
      repeats);
  figures.bytes = static_cast<double>(operands.a.size() + operands.b.size() + c.size()) * sizeof(T);
  figures.extra_bytes = static_cast<double>(memory_usage(data).peak - bytes_before - c.size() * sizeof(T));
  for (const DeviceReport& side : last_report().devices) {
    if (side.device.is_gpu()) figures.bytes_sent_to_gpu += static_cast<double>(side.bytes_received);
  }
  figures.error = error_of(c);

  const auto rival = [&] { gemm(T{1}, operands.op_a, operands.a, operands.op_b, operands.b, T{0}, c); };
  figures.rival = time_repeatedly([&](Stopwatch& watch) { watch.time(rival); }, repeats);
  figures.rival_error = error_of(c);
  // In double precision the rival is its own reference, and its error says nothing.
  const bool single = std::same_as<Real<T>, float>;
  figures.failure =
      find_product_fault(figures.error, single ? std::optional(figures.rival_error) : std::nullopt);
  return figures;
}

auto with_type(const std::string& type, const auto& action) {
#define EIGENTILE_TRY(T) \
  if (type == type_name<T>()) return action.template operator()<T>();
  EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_TRY)
#undef EIGENTILE_TRY
  throw InvalidArgument("'" + type + "' is not one of f32, f64, c64 and c128");
}

}  // namespace

Figures measure(const Case& product, Device data, const Repeats& repeats) {
  return with_type(product.type, [&]<class T> { return contest<T>(product, data, repeats); });
}

double seconds_of_first_call(const Case& product) {
  void* shared = mmap(nullptr, sizeof(double), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw OutOfMemory("no memory to share with a child process");
  const pid_t child = fork();
  if (child == 0) {
    Stopwatch watch;
    with_type(product.type, [&]<class T> {
      const Operands<T> operands = operands_of<T>(product, Device::host());
      watch.time([&] { operands.multiply(); });
    });
    *static_cast<double*>(shared) = watch.wall_seconds();
    std::_Exit(0);
  }
  int status = -1;
  if (child > 0) waitpid(child, &status, 0);
  const double seconds = *static_cast<double*>(shared);
  munmap(shared, sizeof(double));
  if (status != 0) throw ResourceError("the child process for a first call failed");
  return seconds;
}

double gpu_copy_bandwidth(const Repeats& repeats) {
  constexpr Index entries = Index{1} << 28;
  const Matrix<float> source = make_matrix<float>(entries, 1, Device::gpu(), Gaussian{});
  const auto copy = [&] { source.to(Device::gpu()); };
  return 2.0 * entries * sizeof(float) /
         time_repeatedly([&](Stopwatch& watch) { watch.time(copy); }, repeats).median_seconds;
}

}  // namespace eigentile::bench::products
