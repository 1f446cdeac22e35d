#include "codelets/batch/eigh.hpp"

#include "algorithms/batch/solve.hpp"
#include "algorithms/graph/checks.hpp"

namespace eigentile::detail {

using namespace algorithms;
using namespace algorithms::batch;

namespace {

/// Reads the lower triangle.
template <class T>
class EighSolver final : public BatchSolver {
 public:
  EighSolver(std::optional<Range> subset, bool with_vectors)
      : BatchSolver(with_vectors ? "eigh" : "eigvalsh", std::same_as<Real<T>, double>),
        subset_(subset),
        with_vectors_(with_vectors) {}

  Problem describe(const Operands& operands) const override {
    const Index n = operands[0].rows;
    const Index wanted = checked_subset(name, n, operands[0].cols, subset_).size();
    const Index vectors = with_vectors_ ? wanted : 0;
    return {{Field::of<Real<T>>(wanted, 1), Field::of<T>(n, vectors)},
            codelets::batch::eigh_work<T>(n, vectors > 0),
            shape_of<T>(Solver::eigh, n, n, n * vectors)};
  }

  void submit(GraphBuilder& graph, const Chunk& chunk) const override {
    chunk.submit<codelets::batch::Eigh<T>>(graph, chunk.input<T>(0), chunk.layouts[0],
                                           subset_.value_or(Range{}).begin, chunk.result<Real<T>>(0),
                                           chunk.result<T>(1));
  }

  std::vector<Block> start_alone(const Operands& operands, const Execution& execution) const override {
    const auto [values, vectors] =
        eigh<T>(Input<T>(operands[0].first<T>()), {.subset = subset_}, with_vectors_, execution);
    return {values.untyped(), vectors.untyped()};
  }

 private:
  std::optional<Range> subset_;
  bool with_vectors_;
};

}  // namespace

template <Scalar T>
Eigh<T, Batch> eigh(const BatchView<const T>& a, const EighOptions& options, bool with_vectors,
                    const Execution& execution, Statuses* statuses) {
  const bool upper = options.triangle == Triangle::upper && a.first.rows == a.first.cols;
  const Fields results =
      solve_batch(EighSolver<T>(options.subset, with_vectors),
                  {Operand::of(upper ? a.first.adjoint() : a.first, a.axes)}, execution, statuses);
  return {results[0].batch<Real<T>>(a.shape()), results[1].batch<T>(a.shape())};
}

template <Scalar T>
std::vector<Eigh<T>> eigh(const List<T>& a, const EighOptions& options, bool with_vectors,
                          const Execution& execution, Statuses* statuses) {
  List<T> lower = a;
  for (View<const T>& member : lower) {
    if (options.triangle == Triangle::upper && member.rows == member.cols) member = member.adjoint();
  }
  return solve_each<T>(
      EighSolver<T>(options.subset, with_vectors), {&lower}, execution, statuses,
      [](const Fields& results) { return Eigh<T>{results[0].matrix<Real<T>>(), results[1].matrix<T>()}; });
}

#define INSTANTIATE(T)                                                                                   \
  template Eigh<T, Batch> eigh<T>(const BatchView<const T>&, const EighOptions&, bool, const Execution&, \
                                  Statuses*);                                                            \
  template std::vector<Eigh<T>> eigh<T>(const List<T>&, const EighOptions&, bool, const Execution&,      \
                                        Statuses*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
