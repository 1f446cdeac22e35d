#include "bench/solvers/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <eigentile/config.hpp>
#include <eigentile/memory.hpp>

#include "bench/batch/contest.hpp"
#include "bench/rivals/cuda/gpu.hpp"
#include "bench/rivals/openblas.hpp"
#include "bench/runtime/task_chain.hpp"
#include "bench/solvers/contest_parts.hpp"
#include "bench/solvers/our_solver.hpp"
#include "bench/solvers/rival_solver.hpp"

namespace eigentile::bench {
namespace {

/// Both sides on one input. It writes each figure to the result as soon as it has it.
template <Scalar T>
class Contest {
 public:
  Contest(const Platform& platform, const Repeats& repeats, Result& result)
      : platform_(platform),
        repeats_(repeats.shared_among(platform.target == Target::both ? 3 : 2)),
        result_(result),
        work_(result.row.work),
        original_(make_matrix<T>(result.row.rows, result.row.cols, platform.checker(),
                                 Gaussian{is_hermitian(work_)})),
        input_(on(platform.data(), original_)) {}

  void run() {
    const Matrix<Real<T>> values = run_ours();
    const Factors<T> rival = run_rival();
    if (is_values_only(work_)) {
      result_.ours.accuracy.residual =
          difference_between(values, rival.values, std::max(input_.rows(), input_.cols()));
    } else {
      result_.rival.accuracy = accuracy_of(work_, original_, rival);
    }
    result_.failure = find_fault(work_, result_.ours.accuracy, result_.rival.accuracy);
  }

 private:
  /// Returns the values, which only the rival's can check if there are no vectors.
  Matrix<Real<T>> run_ours() {
    OurSolver<T> solver(work_, input_, original_.device());
    const double bytes_before = bytes_held(platform_, &MemoryUsage::in_use);
    reset_peak_memory();
    result_.ours.timing = time_ours([&](Stopwatch& watch) { solver.solve(watch); }, platform_, repeats_);
    result_.report = last_report();
    const double peak_bytes = bytes_held(platform_, &MemoryUsage::peak);

    // Where Q is formed only now, it stands in for the reflectors, which are as large.
    const Factors<T> factors = solver.finish();
    result_.extra_bytes = std::max(0.0, peak_bytes - bytes_before - static_cast<double>(factors.bytes()));
    if (!is_values_only(work_)) result_.ours.accuracy = accuracy_of(work_, original_, factors);
    return factors.values;
  }

  Factors<T> run_rival() {
    if constexpr (built_with_cuda) {
      if (platform_.target == Target::gpu) {
        const Factors<T> factors = run_vendor<gpu::Cusolver>();
        if (!is_hermitian(work_) && !is_qr(work_) && gpu::last_svd_perturbation() != 0) {
          result_.note = fmt::format("gesvdp perturbed its input by {:g}", gpu::last_svd_perturbation());
        }
        return factors;
      }
    }
    return platform_.target == Target::both ? run_each_alone() : run_vendor<openblas::Lapack>();
  }

  template <template <class> class Vendor>
  Factors<T> run_vendor() {
    RivalSolver<Vendor, T> solver(work_, input_);
    result_.rival.timing = time_repeatedly([&](Stopwatch& watch) { solver.solve(watch); }, repeats_);
    return solver.finish();
  }

  Factors<T> run_each_alone() {
    OurSolver<T> solver(work_, input_, original_.device());
    time_each_alone([&](Stopwatch& watch) { solver.solve(watch); }, platform_, repeats_, result_);
    return solver.finish();
  }

  Platform platform_;
  Repeats repeats_;
  Result& result_;
  Work work_;
  /// The same matrix, where results are checked and where the solvers get it.
  Matrix<T> original_;
  Matrix<T> input_;
};

}  // namespace

Result measure(const Row& row, const Platform& platform, const Repeats& repeats) {
  Result result{row};
  try {
    // No row inherits the settings that a failed one left, or the memory of any.
    allow_only(platform.target, platform.threads);
    release_cached_memory();
    if (row.work == Work::tasks) measure_task_chain(platform.data(), repeats, result);
#define EIGENTILE_RUN_IF_NAMED(T)                                  \
  if (row.type == type_name<T>())                                  \
    row.count > 0 ? batches::measure<T>(platform, repeats, result) \
                  : Contest<T>(platform, repeats, result).run();
    EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_RUN_IF_NAMED)
#undef EIGENTILE_RUN_IF_NAMED
  } catch (const std::exception& error) {
    result.failure = error.what();
  }
  return result;
}

}  // namespace eigentile::bench
