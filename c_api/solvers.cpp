// Each function names its routine, the options that its arguments imply, and its outputs.
#include "c_api/call.hpp"
#include "c_api/guard.hpp"

using namespace eigentile;
using namespace eigentile::c_api;

namespace {

eigentile_status with_call(Index count, const eigentile_array* a, const eigentile_options* options,
                           const auto& body) noexcept {
  return guarded([&] {
    Call call(count, a, options);
    body(call);
  });
}

Triangle triangle_of(std::int32_t code) {
  if (code == EIGENTILE_LOWER) return Triangle::lower;
  if (code == EIGENTILE_UPPER) return Triangle::upper;
  throw InvalidArgument("`triangle` must be EIGENTILE_LOWER or EIGENTILE_UPPER");
}

eigentile_status function_of(std::string_view name, Index count, const eigentile_array* a,
                             std::int32_t triangle, double exponent, double shift,
                             const eigentile_array* result, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.run(name, {.triangle = triangle_of(triangle), .exponent = exponent, .shift = shift},
             {{"result", result}});
  });
}

std::optional<double> unless_negative(double tolerance) {
  return tolerance < 0 ? std::nullopt : std::optional(tolerance);
}

}  // namespace

eigentile_status eigentile_eigh(int64_t count, const eigentile_array* a, int32_t triangle,
                                const eigentile_array* values, const eigentile_array* vectors,
                                const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.run("eigh",
             {.vectors = vectors != nullptr,
              .triangle = triangle_of(triangle),
              .subset = call.take_subset("eigenvalues")},
             {{"values", values}, {"vectors", vectors}});
  });
}

eigentile_status eigentile_eigvalsh(int64_t count, const eigentile_array* a, int32_t triangle,
                                    const eigentile_array* values, const eigentile_options* options) {
  return eigentile_eigh(count, a, triangle, values, nullptr, options);
}

eigentile_status eigentile_generalized_eigh(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                            int32_t type, int32_t triangle, const eigentile_array* values,
                                            const eigentile_array* vectors,
                                            const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.add_b(b, call.a().rows);
    call.run("eigh",
             {.vectors = vectors != nullptr,
              .triangle = triangle_of(triangle),
              .subset = call.take_subset("eigenvalues"),
              .type = type},
             {{"values", values}, {"vectors", vectors}});
  });
}

eigentile_status eigentile_eig(int64_t count, const eigentile_array* a, const eigentile_array* values,
                               const eigentile_array* vectors, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.run("eig", {.vectors = vectors != nullptr}, {{"values", values}, {"vectors", vectors}});
  });
}

eigentile_status eigentile_eigvals(int64_t count, const eigentile_array* a, const eigentile_array* values,
                                   const eigentile_options* options) {
  return eigentile_eig(count, a, values, nullptr, options);
}

eigentile_status eigentile_svd(int64_t count, const eigentile_array* a, const eigentile_array* u,
                               const eigentile_array* s, const eigentile_array* vh,
                               const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    const bool full =
        (u != nullptr && u->cols > call.least_side()) || (vh != nullptr && vh->rows > call.least_side());
    call.run("svd",
             {.vectors = u != nullptr || vh != nullptr,
              .full = full,
              .subset = call.take_subset("singular values")},
             {{"u", u}, {"s", s}, {"vh", vh}});
  });
}

eigentile_status eigentile_svdvals(int64_t count, const eigentile_array* a, const eigentile_array* s,
                                   const eigentile_options* options) {
  return eigentile_svd(count, a, nullptr, s, nullptr, options);
}

eigentile_status eigentile_polar(int64_t count, const eigentile_array* a, const eigentile_array* u,
                                 const eigentile_array* p, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) { call.run("polar", {}, {{"u", u}, {"p", p}}); });
}

eigentile_status eigentile_matrix_powerh(int64_t count, const eigentile_array* a, int32_t triangle, double p,
                                         double shift, const eigentile_array* result,
                                         const eigentile_options* options) {
  return function_of("matrix_powerh", count, a, triangle, p, shift, result, options);
}

eigentile_status eigentile_matrix_sqrth(int64_t count, const eigentile_array* a, int32_t triangle,
                                        double shift, const eigentile_array* result,
                                        const eigentile_options* options) {
  return function_of("matrix_sqrth", count, a, triangle, 1, shift, result, options);
}

eigentile_status eigentile_matrix_logh(int64_t count, const eigentile_array* a, int32_t triangle,
                                       double shift, const eigentile_array* result,
                                       const eigentile_options* options) {
  return function_of("matrix_logh", count, a, triangle, 1, shift, result, options);
}

eigentile_status eigentile_matrix_exph(int64_t count, const eigentile_array* a, int32_t triangle,
                                       double shift, const eigentile_array* result,
                                       const eigentile_options* options) {
  return function_of("matrix_exph", count, a, triangle, 1, shift, result, options);
}

eigentile_status eigentile_pinv(int64_t count, const eigentile_array* a, double atol, double rtol,
                                const eigentile_array* result, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.run("pinv", {.rcond = unless_negative(rtol), .atol = atol}, {{"result", result}});
  });
}

eigentile_status eigentile_matrix_rank(int64_t count, const eigentile_array* a, double atol, double rtol,
                                       const eigentile_array* rank, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.run("matrix_rank", {.rcond = unless_negative(rtol), .atol = atol}, {{"rank", rank}});
  });
}

eigentile_status eigentile_cond(int64_t count, const eigentile_array* a, const eigentile_array* condition,
                                const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) { call.run("cond", {}, {{"condition", condition}}); });
}

eigentile_status eigentile_cholesky(int64_t count, const eigentile_array* a, int32_t triangle,
                                    const eigentile_array* factor, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.run("cholesky", {.triangle = triangle_of(triangle)}, {{"factor", factor}});
  });
}

eigentile_status eigentile_solve_triangular(int64_t count, const eigentile_array* a, int32_t triangle,
                                            int32_t unit_diagonal, const eigentile_array* b,
                                            const eigentile_array* x, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.require_square();
    call.add_b(b, call.a().rows);
    call.run("solve_triangular", {.triangle = triangle_of(triangle), .unit_diagonal = unit_diagonal != 0},
             {{"x", x}});
  });
}

eigentile_status eigentile_qr(int64_t count, const eigentile_array* a, const eigentile_array* q,
                              const eigentile_array* r, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.run("qr", {.vectors = q != nullptr, .full = q != nullptr && q->cols > call.least_side()},
             {{"q", q}, {"r", r}});
  });
}

eigentile_status eigentile_geqrf(int64_t count, const eigentile_array* a, const eigentile_array* tau,
                                 const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) { call.run("qr_raw", {}, {{"a", a}, {"tau", tau}}); });
}

eigentile_status eigentile_lstsq(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                 double rcond, const eigentile_array* x, const eigentile_array* residuals,
                                 const eigentile_array* rank, const eigentile_array* s,
                                 const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.add_b(b, call.a().rows);
    call.run("lstsq",
             {.rcond = unless_negative(rcond), .all_residuals = residuals != nullptr, .values = s != nullptr},
             {{"x", x}, {"residuals", residuals}, {"rank", rank}, {"s", s}});
  });
}

eigentile_status eigentile_matmul(int64_t count, const eigentile_array* a, const eigentile_array* b,
                                  const eigentile_array* c, const eigentile_options* options) {
  return with_call(count, a, options, [&](Call& call) {
    call.add_b(b, call.a().cols);
    call.run("matmul", {}, {{"c", c}});
  });
}
