// The QR factorisation.
#pragma once

#include <eigentile/detail/forms.hpp>
#include <memory>

namespace eigentile {

/// For an m x n matrix with k = min(m, n).
enum class QrMode {
  /// q is m x k and r is k x n.
  reduced,
  /// q is m x m and r is m x n.
  complete,
  /// q is empty and r is k x n.
  r,
};

/// a = q r. The diagonal of r is real, of either sign.
template <class T, template <class> class Holder = Matrix>
struct Qr {
  Holder<T> q;
  Holder<T> r;
};

namespace algorithms {
template <class T>
class TiledQr;
}

/// R, with Q left as Householder reflectors: `apply_q` multiplies by it without forming it.
template <class T, template <class> class Holder = Matrix>
struct QrFactors {
  /// Opaque.
  std::shared_ptr<const algorithms::TiledQr<T>> reflectors;
  /// k x n.
  Holder<T> r;
};

/// The factors as LAPACK's `geqrf` leaves them, for its `orgqr` and `ormqr`.
template <class T, template <class> class Holder = Matrix>
struct RawQr {
  /// m x n: R on and above the diagonal, and below it the reflectors v without their leading ones.
  Holder<T> h;
  /// k x 1. Q is the product of the matrices I - tau v v^H.
  Holder<T> tau;
};

namespace detail {

using AsQr = AsStruct<Qr, 0, 1>;
using AsRawQr = AsStruct<RawQr, 0, 1>;
inline Routine qr_routine(QrMode mode) {
  return {"qr", {.vectors = mode != QrMode::r, .full = mode == QrMode::complete}};
}

// Unless `is_async`, the caller must wait for the result at once.
template <Scalar T>
QrFactors<T, TiledMatrix> qr_factor(const Array& a, bool is_async, const Execution&);
template <Scalar T>
TiledMatrix<T> apply_q(const algorithms::TiledQr<T>* reflectors, Side, Op, const Array& c, bool is_async,
                       const Execution&);

}  // namespace detail

template <SolverInput A>
auto qr(const A& a, QrMode mode = QrMode::reduced, const Execution& execution = {},
        Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsQr>(detail::qr_routine(mode), execution, statuses, a);
}

template <SolverInput A>
auto qr_raw(const A& a, const Execution& execution = {}, Statuses* statuses = nullptr) {
  return detail::solve_as<detail::AsRawQr>({"qr_raw"}, execution, statuses, a);
}

template <MatrixInput A>
QrFactors<typename A::Element> qr_factor(const A& a, const Execution& execution = {}) {
  const auto pending = detail::qr_factor<typename A::Element>(detail::array_of(a), false, execution);
  return {pending.reflectors, pending.r.get()};
}

/// op(Q) c on the left side, or c op(Q) on the right, for the complete m x m factor Q.
template <class T, template <class> class Holder, MatrixInput<T> C>
Matrix<T> apply_q(const QrFactors<T, Holder>& factors, Side side, Op op, const C& c,
                  const Execution& execution = {}) {
  return detail::apply_q<T>(factors.reflectors.get(), side, op, detail::array_of(c), false, execution).get();
}

namespace async {

template <MatrixInput A>
auto qr(const A& a, QrMode mode = QrMode::reduced, const Execution& execution = {}) {
  return detail::start_as<detail::AsQr>(detail::qr_routine(mode), execution, a);
}

template <MatrixInput A>
auto qr_raw(const A& a, const Execution& execution = {}) {
  return detail::start_as<detail::AsRawQr>({"qr_raw"}, execution, a);
}

template <MatrixInput A>
auto qr_factor(const A& a, const Execution& execution = {}) {
  return detail::qr_factor<typename A::Element>(detail::array_of(a), true, execution);
}

template <class T, template <class> class Holder, MatrixInput<T> C>
TiledMatrix<T> apply_q(const QrFactors<T, Holder>& factors, Side side, Op op, const C& c,
                       const Execution& execution = {}) {
  return detail::apply_q<T>(factors.reflectors.get(), side, op, detail::array_of(c), true, execution);
}

}  // namespace async

namespace into {

/// The shape of `q` chooses between the thin and the square factor. `r` has k rows, or as many as `q` has
/// columns.
template <ArrayInput A>
void qr(const A& a, const OutputOf<A>& q, const OutputOf<A>& r, const Execution& execution = {},
        const Output<Status>& statuses = {}) {
  const detail::Array input = detail::array_of(a);
  const bool full = q.array && q.array->cols > std::min(input.rows, input.cols);
  detail::solve_into({"qr", {.vectors = q.array.has_value(), .full = full}}, {input},
                     detail::OutputArrays{q.array, r.array, statuses.array}, execution);
}

template <ArrayInput A>
void qr_raw(const A& a, const OutputOf<A>& h, const OutputOf<A>& tau, const Execution& execution = {},
            const Output<Status>& statuses = {}) {
  detail::solve_into({"qr_raw"}, {detail::array_of(a)},
                     detail::OutputArrays{h.array, tau.array, statuses.array}, execution);
}

}  // namespace into

}  // namespace eigentile
