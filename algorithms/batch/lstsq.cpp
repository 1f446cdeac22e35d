#include "codelets/batch/lstsq.hpp"

#include "algorithms/batch/solve.hpp"
#include "algorithms/graph/checks.hpp"
#include "algorithms/solvers/lstsq.hpp"
#include "kernels/least_squares/numerical_rank.hpp"

namespace eigentile {

using namespace algorithms;
using namespace algorithms::batch;

namespace {

template <class T>
class LstsqSolver final : public BatchSolver {
 public:
  LstsqSolver(const LstsqOptions& options, Residuals which)
      : BatchSolver("lstsq", std::same_as<Real<T>, double>), options_(options), which_(which) {}

  Problem describe(const Operands& operands) const override {
    const Index m = operands[0].rows;
    const Index n = operands[0].cols;
    const Index sides = operands[1].cols;
    check_least_squares({m, n}, {operands[1].rows, sides}, options_.rcond);
    const Index k = std::min(m, n);
    const Index length = std::max(m, n);
    return {{Field::of<T>(n, sides), Field::of<Real<T>>(residual_count(which_, m, n, sides), 1),
             Field::of<Index>(1, 1), Field::of<Real<T>>(k, 1)},
            codelets::batch::lstsq_work<T>(m, n, sides),
            shape_of<T>(Solver::svd, length, k, 2 * k * k + length * sides)};
  }

  void submit(GraphBuilder& graph, const Chunk& chunk) const override {
    chunk.submit<codelets::batch::Lstsq<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.input<T>(1),
                                            chunk.layouts[1], options_.rcond.value_or(kernels::no_rcond),
                                            chunk.result<T>(0), chunk.result<Real<T>>(1),
                                            chunk.result<Index>(2), chunk.result<Real<T>>(3));
  }

  std::vector<detail::Block> start_alone(const Operands& operands,
                                         const Execution& execution) const override {
    const auto [x, residuals, rank, values] =
        fit<T>(detail::Input<T>(operands[0].first<T>()), detail::Input<T>(operands[1].first<T>()), options_,
               which_, execution);
    return {x.untyped(), residuals.untyped(), rank.untyped(), values.untyped()};
  }

 private:
  LstsqOptions options_;
  Residuals which_;
};

}  // namespace

template <Scalar T>
Lstsq<T, Batch> algorithms::fit_batch(const BatchView<const T>& a, const BatchView<const T>& b,
                                      const LstsqOptions& options, Residuals which,
                                      const Execution& execution, Statuses* statuses) {
  const Fields results =
      solve_batch(LstsqSolver<T>(options, which), {Operand::of(a), Operand::of(b)}, execution, statuses);
  const std::vector<Index> shape = a.shape();
  return {results[0].batch<T>(shape), results[1].batch<Real<T>>(shape), results[2].batch<Index>(shape),
          results[3].batch<Real<T>>(shape)};
}

template <Scalar T>
Lstsq<T, Batch> detail::lstsq(const BatchView<const T>& a, const BatchView<const T>& b,
                              const LstsqOptions& options, const Execution& execution, Statuses* statuses) {
  return fit_batch(a, b, options, Residuals::if_tall, execution, statuses);
}

template <Scalar T>
std::vector<Lstsq<T>> detail::lstsq(const List<T>& a, const List<T>& b, const LstsqOptions& options,
                                    const Execution& execution, Statuses* statuses) {
  if (a.size() != b.size()) {
    throw InvalidArgument("lstsq needs lists of one length, but a has " + std::to_string(a.size()) +
                          " members and b has " + std::to_string(b.size()));
  }
  return solve_each<T>(LstsqSolver<T>(options, Residuals::if_tall), {&a, &b}, execution, statuses,
                       [](const Fields& results) {
                         const Index rank = results[2].matrix<Index>().to(Device::host())[0];
                         const Matrix<Real<T>> residuals = results[1].matrix<Real<T>>();
                         return Lstsq<T>{results[0].matrix<T>(),
                                         rank == results[0].rows ? residuals : residuals.reshaped(0, 1), rank,
                                         results[3].matrix<Real<T>>()};
                       });
}

#define INSTANTIATE(T)                                                                                    \
  template Lstsq<T, Batch> algorithms::fit_batch<T>(const BatchView<const T>&, const BatchView<const T>&, \
                                                    const LstsqOptions&, Residuals, const Execution&,     \
                                                    Statuses*);                                           \
  template Lstsq<T, Batch> detail::lstsq<T>(const BatchView<const T>&, const BatchView<const T>&,         \
                                            const LstsqOptions&, const Execution&, Statuses*);            \
  template std::vector<Lstsq<T>> detail::lstsq<T>(const List<T>&, const List<T>&, const LstsqOptions&,    \
                                                  const Execution&, Statuses*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile
