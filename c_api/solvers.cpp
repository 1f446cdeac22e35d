// Each solver checks its outputs, calls the batched C++ solver, and names where the results go.
#include <eigentile/batched.hpp>
#include <eigentile/matmul.hpp>
#include <limits>

#include "algorithms/solvers/lstsq.hpp"
#include "c_api/call.hpp"
#include "c_api/guard.hpp"

namespace eigentile::c_api {
namespace {

enum class Subset { refused, taken };

/// Runs `body(call, view)` with `a` as a view of its scalar type.
template <Subset subset = Subset::refused>
eigentile_status solve(Index count, const eigentile_array* a, const eigentile_options* options,
                       const auto& body) noexcept {
  return guarded([&] {
    Call call(count, a, options);
    if (subset == Subset::refused && call.has_subset())
      throw InvalidArgument("only eigh and eigvalsh take a subset");
    switch (call.a().type) {
#define CASE(T) \
  case type_code<T>: body(call, call.a().view<T>()); break;
      EIGENTILE_FOR_EACH_SCALAR(CASE)
#undef CASE
      default: call.a().reject("must hold floating-point numbers");
    }
    call.finish();
  });
}

struct Extents {
  Index m, n, k;
};

Extents extents(const Call& call) {
  return {call.a().rows, call.a().cols, std::min(call.a().rows, call.a().cols)};
}

Index order(const Call& call) {
  if (call.a().rows != call.a().cols) call.a().reject("must be square");
  return call.a().rows;
}

Triangle triangle_of(std::int32_t code) {
  if (code == EIGENTILE_LOWER) return Triangle::lower;
  if (code == EIGENTILE_UPPER) return Triangle::upper;
  throw InvalidArgument("`triangle` must be EIGENTILE_LOWER or EIGENTILE_UPPER");
}

template <class T>
Matrix<T> not_numbers(Index rows, Index cols, Device device) {
  const Matrix<T> matrix(rows, cols);
  std::ranges::fill(matrix, T(1) * std::numeric_limits<Real<T>>::quiet_NaN());
  return matrix.to(device);
}

template <class T>
RawQr<T> raw_qr_of_member(Call& call, View<const T> a, Index member) {
  try {
    return qr_raw(a, call.execution());
  } catch (const NonFiniteInput&) {
    if (call.statuses() == nullptr) {
      if (call.a().count == 1) throw;
      throw NonFiniteInput("geqrf: member " + std::to_string(member) + " contains NaN or Inf", member);
    }
    (*call.statuses())[member] = Status::non_finite;
    return {not_numbers<T>(a.rows, a.cols, a.device), not_numbers<T>(extents(call).k, 1, a.device)};
  }
}

}  // namespace
}  // namespace eigentile::c_api

using namespace eigentile;
using namespace eigentile::c_api;

eigentile_status eigentile_eigh(int64_t count, const eigentile_array* a, int32_t triangle,
                                const eigentile_array* values, const eigentile_array* vectors,
                                const eigentile_options* options) {
  return solve<Subset::taken>(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const Index n = order(call);
    const EighOptions choices{triangle_of(triangle), call.subset()};
    const Index wanted = choices.subset ? choices.subset->size() : n;
    const auto w = call.output<Real<T>>("values", values, wanted, 1);
    const auto v = call.output<T>("vectors", vectors, n, wanted);
    const auto result = detail::eigh(input, choices, v.has_value(), call.execution(), call.statuses());
    call.deliver(result.values, w);
    call.deliver(result.vectors, v);
  });
}

eigentile_status eigentile_eigvalsh(int64_t count, const eigentile_array* a, int32_t triangle,
                                    const eigentile_array* values, const eigentile_options* options) {
  return eigentile_eigh(count, a, triangle, values, nullptr, options);
}

eigentile_status eigentile_eig(int64_t count, const eigentile_array* a, const eigentile_array* values,
                               const eigentile_array* vectors, const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const Index n = order(call);
    const auto w = call.output<Complex<T>>("values", values, n, 1);
    const auto v = call.output<Complex<T>>("vectors", vectors, n, n);
    const auto result = detail::eig(input, v.has_value(), call.execution(), call.statuses());
    call.deliver(result.values, w);
    call.deliver(result.vectors, v);
  });
}

eigentile_status eigentile_eigvals(int64_t count, const eigentile_array* a, const eigentile_array* values,
                                   const eigentile_options* options) {
  return eigentile_eig(count, a, values, nullptr, options);
}

eigentile_status eigentile_svd(int64_t count, const eigentile_array* a, const eigentile_array* u,
                               const eigentile_array* s, const eigentile_array* vh,
                               const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const auto [m, n, k] = extents(call);
    const bool full = (u != nullptr && u->cols > k) || (vh != nullptr && vh->rows > k);
    const auto left = call.output<T>("u", u, m, full ? m : k);
    const auto values = call.output<Real<T>>("s", s, k, 1);
    const auto right = call.output<T>("vh", vh, full ? n : k, n);
    std::optional<SvdMode> mode;
    if (left || right) mode = full ? SvdMode::full : SvdMode::thin;
    const auto result = detail::svd(input, mode, call.execution(), call.statuses());
    call.deliver(result.u, left);
    call.deliver(result.s, values);
    call.deliver(result.vh, right);
  });
}

eigentile_status eigentile_svdvals(int64_t count, const eigentile_array* a, const eigentile_array* s,
                                   const eigentile_options* options) {
  return eigentile_svd(count, a, nullptr, s, nullptr, options);
}

eigentile_status eigentile_qr(int64_t count, const eigentile_array* a, const eigentile_array* q,
                              const eigentile_array* r, const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const auto [m, n, k] = extents(call);
    const QrMode mode = q == nullptr ? QrMode::r : (q->cols > k ? QrMode::complete : QrMode::reduced);
    const auto unitary = call.output<T>("q", q, m, mode == QrMode::complete ? m : k);
    const auto triangular = call.output<T>("r", r, k, n);
    const auto result = qr(input, mode, call.execution(), call.statuses());
    call.deliver(result.q, unitary);
    call.deliver(result.r, triangular);
  });
}

eigentile_status eigentile_geqrf(int64_t count, const eigentile_array* a, const eigentile_array* tau,
                                 const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const auto [m, n, k] = extents(call);
    const auto factors = call.output<T>("a", a, m, n);
    const auto scalars = call.output<T>("tau", tau, k, 1);
    for (Index member = 0; k > 0 && member < count; ++member) {
      const RawQr<T> result = raw_qr_of_member(call, input[member], member);
      call.deliver(Batch<T>(result.h, {}, m, n), factors, member);
      call.deliver(Batch<T>(result.tau, {}, k, 1), scalars, member);
    }
  });
}

eigentile_status eigentile_lstsq(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                 double rcond, const eigentile_array* x, const eigentile_array* residuals,
                                 const eigentile_array* rank, const eigentile_array* s,
                                 const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const auto [m, n, k] = extents(call);
    const Array right = call.input("b", b);
    right.require_shape(m, right.cols);
    const auto solution = call.output<T>("x", x, n, right.cols);
    const auto squares = call.output<Real<T>>("residuals", residuals, right.cols, 1);
    const auto ranks = call.output<Index>("rank", rank, 1, 1);
    const auto values = call.output<Real<T>>("s", s, k, 1);
    const LstsqOptions choices{rcond < 0 ? std::nullopt : std::optional(rcond)};
    const auto result = algorithms::fit_batch(input, right.view<T>(), choices, algorithms::Residuals::always,
                                              call.execution(), call.statuses());
    call.deliver(result.x, solution);
    call.deliver(result.residuals, squares);
    call.deliver(result.rank, ranks);
    call.deliver(result.singular_values, values);
  });
}

eigentile_status eigentile_matmul(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                  const eigentile_array* c, const eigentile_options* options) {
  return solve(count, a, options, [&]<class T>(Call& call, const BatchView<const T>& input) {
    const Array right = call.input("b", b);
    right.require_shape(call.a().cols, right.cols);
    const auto product = call.output<T>("c", c, call.a().rows, right.cols);
    // Products come row-major, and are delivered fastest in the order that they have.
    const bool row_major = c != nullptr && (c->flags & EIGENTILE_ROW_MAJOR) != 0;
    call.deliver(
        row_major ? matmul(input, right.view<T>(), call.execution())
                  : matmul(right.view<T>().transposed(), input.transposed(), call.execution()).transposed(),
        product);
  });
}
