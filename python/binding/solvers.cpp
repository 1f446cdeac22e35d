// The solvers, on operands that Python has checked and brought to one type.
#include <nanobind/stl/optional.h>

#include <eigentile/batched.hpp>
#include <eigentile/matmul.hpp>
#include <type_traits>

#include "call.hpp"
#include "gil.hpp"

namespace eigentile::python {
namespace {

using Results = std::vector<Result>;

/// Appends one `part` of a batch's answer, or of each answer for a list.
template <class Answer>
void add(Results& results, const Answer& answer, Rank rank, const auto& part) {
  results.emplace_back(part(answer), rank);
}

template <class Answer>
void add(Results& results, const std::vector<Answer>& answers, Rank rank, const auto& part) {
  for (const Answer& answer : answers) results.emplace_back(part(answer), rank);
}

#define PART(name) [](const auto& answer) -> const auto& { return answer.name; }

void add_values(Results& results, const auto& values) { add(results, values, Rank::vector, std::identity()); }

void add_eigenpairs(Results& results, const auto& pairs) {
  add(results, pairs, Rank::vector, PART(values));
  add(results, pairs, Rank::matrix, PART(vectors));
}

Batch<Index> as_array(const Batch<Index>& ranks) { return ranks; }
Matrix<Index> as_array(Index rank) { return {{rank}}; }

nb::list with_type_of(const Argument& a, const auto& action) {
#define EIGENTILE_TRY(T) \
  if (a.dtype() == nb::dtype<T>()) return action(std::type_identity<T>());
  EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_TRY)
#undef EIGENTILE_TRY
  throw nb::type_error("the elements must be float32, float64, complex64 or complex128");
}

/// Calls `solver(views..., execution, statuses, results)` on batches or on lists, whichever the arguments
/// are.
template <class... More>
nb::list solve(const Call& call, const auto& solver, const Argument& a, const More&... more) {
  return with_type_of(a, [&]<class T>(std::type_identity<T>) {
    return run(call, a, [&](const Execution& execution, Statuses* statuses, Results& results) {
      if (a.is_list()) return solver(a.list<T>(), more.template list<T>()..., execution, statuses, results);
      solver(a.batch<T>(), more.template batch<T>()..., execution, statuses, results);
    });
  });
}

nb::list solve_eigh(nb::handle matrices, bool upper, bool with_vectors, const Call& call) {
  const EighOptions options{.triangle = upper ? Triangle::upper : Triangle::lower};
  const auto solver = [&](const auto& a, const Execution& execution, Statuses* statuses, Results& results) {
    if (!with_vectors) return add_values(results, eigvalsh(a, options, execution, statuses));
    add_eigenpairs(results, eigh(a, options, execution, statuses));
  };
  return solve(call, solver, Argument(matrices));
}

nb::list solve_eig(nb::handle matrices, bool with_vectors, const Call& call) {
  const auto solver = [&](const auto& a, const Execution& execution, Statuses* statuses, Results& results) {
    if (!with_vectors) return add_values(results, eigvals(a, execution, statuses));
    add_eigenpairs(results, eig(a, execution, statuses));
  };
  return solve(call, solver, Argument(matrices));
}

nb::list solve_svd(nb::handle matrices, bool full, bool with_vectors, const Call& call) {
  const auto solver = [&](const auto& a, const Execution& execution, Statuses* statuses, Results& results) {
    if (!with_vectors) return add_values(results, svdvals(a, execution, statuses));
    const auto factors = svd(a, full ? SvdMode::full : SvdMode::thin, execution, statuses);
    add(results, factors, Rank::matrix, PART(u));
    add(results, factors, Rank::vector, PART(s));
    add(results, factors, Rank::matrix, PART(vh));
  };
  return solve(call, solver, Argument(matrices));
}

nb::list solve_qr(nb::handle matrices, bool complete, bool with_q, const Call& call) {
  const QrMode mode = !with_q ? QrMode::r : complete ? QrMode::complete : QrMode::reduced;
  const auto solver = [&](const auto& a, const Execution& execution, Statuses* statuses, Results& results) {
    const auto factors = qr(a, mode, execution, statuses);
    if (with_q) add(results, factors, Rank::matrix, PART(q));
    add(results, factors, Rank::matrix, PART(r));
  };
  return solve(call, solver, Argument(matrices));
}

template <class T>
std::vector<RawQr<T>> raw_factors(const std::vector<View<const T>>& list, const Execution& execution) {
  std::vector<RawQr<T>> factors;
  for (const View<const T>& member : list) {
    try {
      factors.push_back(qr_raw(member, execution));
    } catch (const NonFiniteInput& error) {
      throw NonFiniteInput(error.what(), std::ssize(factors));
    }
  }
  return factors;
}

/// The library has no batched form of it, so this takes a list.
nb::list solve_qr_raw(nb::handle matrices, const Call& call) {
  const Argument a(matrices);
  return with_type_of(a, [&]<class T>(std::type_identity<T>) {
    return run(call, a, [&](const Execution& execution, Statuses*, Results& results) {
      const auto factors = raw_factors(a.list<T>(), execution);
      add(results, factors, Rank::matrix, PART(h));
      add(results, factors, Rank::vector, PART(tau));
    });
  });
}

nb::list solve_lstsq(nb::handle matrices, nb::handle right_sides, std::optional<double> rcond,
                     const Call& call) {
  const auto solver = [&](const auto& a, const auto& b, const Execution& execution, Statuses* statuses,
                          Results& results) {
    const auto fits = lstsq(a, b, {.rcond = rcond}, execution, statuses);
    add(results, fits, Rank::matrix, PART(x));
    add(results, fits, Rank::vector, PART(residuals));
    add(results, fits, Rank::scalar, [](const auto& fit) { return as_array(fit.rank); });
    add(results, fits, Rank::vector, PART(singular_values));
  };
  return solve(call, solver, Argument(matrices), Argument(right_sides));
}

nb::list multiply(nb::handle left, nb::handle right, const Call& call) {
  const Argument a(left);
  const Argument b(right);
  return with_type_of(a, [&]<class T>(std::type_identity<T>) {
    return run(call, a, [&](const Execution& execution, Statuses*, Results& results) {
      results.emplace_back(matmul(a.batch<T>(), b.batch<T>(), execution), Rank::matrix);
    });
  });
}

#undef PART

/// The C++ call with no Python between its repeats, which bench/overhead.py measures against.
void repeat_eigh(nb::handle matrices, int repeats) {
  const Argument a(matrices);
  const BatchView<const float> batch = a.batch<float>();
  const WithoutGil released;
  for (int i = 0; i < repeats; ++i) eigh(batch, {}, {.stay_on_host = true});
}

}  // namespace

void bind_solvers(nb::module_& module) {
  module.def("eigh", solve_eigh);
  module.def("eig", solve_eig);
  module.def("svd", solve_svd);
  module.def("qr", solve_qr);
  module.def("qr_raw", solve_qr_raw);
  module.def("lstsq", solve_lstsq, nb::arg("a"), nb::arg("b"), nb::arg("rcond").none(), nb::arg("call"));
  module.def("matmul", multiply);
  module.def("repeat_eigh", repeat_eigh);
}

}  // namespace eigentile::python
