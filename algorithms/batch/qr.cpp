#include "codelets/batch/qr.hpp"

#include "algorithms/batch/solve.hpp"

namespace eigentile::detail {

using namespace algorithms;
using namespace algorithms::batch;

namespace {

template <class T>
class QrSolver final : public BatchSolver {
 public:
  explicit QrSolver(QrMode mode) : BatchSolver("qr", std::same_as<Real<T>, double>), mode_(mode) {}

  Problem describe(const Operands& operands) const override {
    const Index m = operands[0].rows;
    const Index n = operands[0].cols;
    const Index k = mode_ == QrMode::complete ? m : std::min(m, n);
    const Field q = mode_ == QrMode::r ? Field::of<T>(0, 0) : Field::of<T>(m, k);
    return {{q, Field::of<T>(k, n)},
            codelets::batch::qr_work<T>(m, n, q.cols),
            shape_of<T>(Solver::qr, m, n, m * q.cols)};
  }

  void submit(GraphBuilder& graph, const Chunk& chunk) const override {
    chunk.submit<codelets::batch::Qr<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.result<T>(0),
                                         chunk.result<T>(1));
  }

  std::vector<Block> start_alone(const Operands& operands, const Execution& execution) const override {
    const auto [q, r] = qr<T>(Input<T>(operands[0].first<T>()), mode_, execution);
    return {q.untyped(), r.untyped()};
  }

 private:
  QrMode mode_;
};

}  // namespace

template <Scalar T>
Qr<T, Batch> qr(const BatchView<const T>& a, QrMode mode, const Execution& execution, Statuses* statuses) {
  const Fields results = solve_batch(QrSolver<T>(mode), {Operand::of(a)}, execution, statuses);
  return {results[0].batch<T>(a.shape()), results[1].batch<T>(a.shape())};
}

template <Scalar T>
std::vector<Qr<T>> qr(const List<T>& a, QrMode mode, const Execution& execution, Statuses* statuses) {
  return solve_each<T>(QrSolver<T>(mode), {&a}, execution, statuses, [](const Fields& results) {
    return Qr<T>{results[0].matrix<T>(), results[1].matrix<T>()};
  });
}

#define INSTANTIATE(T)                                                                         \
  template Qr<T, Batch> qr<T>(const BatchView<const T>&, QrMode, const Execution&, Statuses*); \
  template std::vector<Qr<T>> qr<T>(const List<T>&, QrMode, const Execution&, Statuses*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
