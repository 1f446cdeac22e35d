// The rival's side of a row: LAPACK-style routines that overwrite their input.
#pragma once

#include <algorithm>

#include "bench/common/matrices.hpp"
#include "bench/solvers/row.hpp"
#include "bench/solvers/solver.hpp"

namespace eigentile::bench {

/// `Vendor` is openblas::Lapack or gpu::Cusolver. Each of its functions allocates a routine's workspace,
/// and returns a call that times the routine alone. The matrices must outlive that call.
template <template <class> class Vendor, Scalar T>
class RivalSolver final : public Solver<T> {
 public:
  RivalSolver(Work work, const Matrix<T>& a)
      : work_(work), a_(a), overwritten_(a.rows(), a.cols(), a.device()) {
    const Index k = std::min(a.rows(), a.cols());
    const Device device = a.device();
    if (is_hermitian(work)) {
      factors_ = Factors<T>::from_eigenpairs(Matrix<Real<T>>(k, 1, device), overwritten_);
      factorise_ = Vendor<T>::eigh(overwritten_, factors_.values, !is_values_only(work));
    } else if (is_qr(work)) {
      tau_ = Matrix<T>(k, 1, device);
      factors_.right = Matrix<T>(k, a.cols(), device);
      factorise_ = Vendor<T>::qr(overwritten_, tau_);
      expand_reflectors_ = Vendor<T>::form_q(overwritten_, tau_);
    } else {
      const Op op = Vendor<T>::right_vectors_op;
      factors_ = {Matrix<T>(a.rows(), k, device), Matrix<Real<T>>(k, 1, device),
                  op == Op::none ? Matrix<T>(k, a.cols(), device) : Matrix<T>(a.cols(), k, device), op};
      factorise_ = Vendor<T>::svd(overwritten_, factors_, !is_values_only(work));
    }
  }

  void solve(Stopwatch& watch) override {
    fill(overwritten_, CopyOf{a_});
    factorise_(watch);
    if (work_ == Work::qr_q) form_q(watch);
  }

  Factors<T> finish() override {
    if (work_ == Work::qr) {
      Stopwatch ignored;
      form_q(ignored);
    }
    if (is_qr(work_)) {
      factors_.left = make_matrix<T>(a_.rows(), factors_.right.rows(), a_.device(), CopyOf{overwritten_});
    }
    return factors_;
  }

 private:
  void form_q(Stopwatch& watch) {
    fill(factors_.right, UpperTriangleOf{overwritten_});
    expand_reflectors_(watch);
  }

  Work work_;
  Matrix<T> a_;
  Matrix<T> overwritten_;
  Matrix<T> tau_;
  Factors<T> factors_;
  TimedCall factorise_;
  TimedCall expand_reflectors_;
};

}  // namespace eigentile::bench
