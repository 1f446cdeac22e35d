// Our side of a row: the public blocking calls.
#pragma once

#include <eigentile/eigh.hpp>
#include <eigentile/qr.hpp>
#include <eigentile/svd.hpp>

#include "bench/common/matrices.hpp"
#include "bench/solvers/row.hpp"
#include "bench/solvers/solver.hpp"

namespace eigentile::bench {

template <Scalar T>
class OurSolver final : public Solver<T> {
 public:
  OurSolver(Work work, Matrix<T> a, Device checker) : work_(work), a_(std::move(a)), checker_(checker) {}

  void solve(Stopwatch& watch) override {
    // The previous result must not count towards this call's peak memory.
    factors_ = {};
    implicit_qr_ = {};
    watch.time([&] { factors_ = call(); });
  }

  Factors<T> finish() override {
    if (work_ == Work::qr) {
      const auto identity = make_matrix<T>(a_.rows(), factors_.right.rows(), checker_, Identity{});
      factors_.left = apply_q(implicit_qr_, Side::left, Op::none, identity);
    }
    return factors_;
  }

 private:
  Factors<T> call() {
    switch (work_) {
      case Work::eigh: {
        const auto [values, vectors] = eigh(a_);
        return Factors<T>::from_eigenpairs(values, vectors);
      }
      case Work::eigvalsh: return {.values = eigvalsh(a_)};
      case Work::qr: implicit_qr_ = qr_factor(a_); return {.right = implicit_qr_.r};
      case Work::qr_q: {
        const auto [q, r] = qr(a_);
        return {.left = q, .right = r};
      }
      case Work::svd: {
        const auto [u, s, vh] = svd(a_, SvdMode::thin);
        return {u, s, vh};
      }
      case Work::svdvals: return {.values = svdvals(a_)};
      default: break;
    }
    throw InvalidArgument(std::string(name_of(work_)) + " is not work on one matrix");
  }

  Work work_;
  Matrix<T> a_;
  /// Where a Q that only the check needs is formed.
  Device checker_;
  Factors<T> factors_;
  QrFactors<T> implicit_qr_;
};

}  // namespace eigentile::bench
