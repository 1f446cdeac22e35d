#include "codelets/batch/eig.hpp"

#include "algorithms/batch/solve.hpp"
#include "algorithms/graph/checks.hpp"
#include "algorithms/graph/one_task.hpp"

namespace eigentile::detail {

using namespace algorithms;
using namespace algorithms::batch;

namespace {

template <class T>
class EigSolver final : public BatchSolver {
 public:
  explicit EigSolver(bool with_vectors)
      : BatchSolver(with_vectors ? "eig" : "eigvals", std::same_as<Real<T>, double>),
        with_vectors_(with_vectors) {}

  Problem describe(const Operands& operands) const override {
    const Index n = operands[0].rows;
    require_square(name, n, operands[0].cols);
    return {{Field::of<Complex<T>>(n, 1), Field::of<Complex<T>>(n, with_vectors_ ? n : 0)},
            codelets::batch::eig_work<T>(n, with_vectors_),
            std::nullopt};
  }

  void submit(GraphBuilder& graph, const Chunk& chunk) const override {
    chunk.submit<codelets::batch::Eig<T>>(graph, chunk.input<T>(0), chunk.layouts[0],
                                          chunk.result<Complex<T>>(0), chunk.result<Complex<T>>(1));
  }

  std::vector<Block> start_alone(const Operands& operands, const Execution& execution) const override {
    const auto [values, vectors] = eig<T>(Input<T>(operands[0].first<T>()), with_vectors_, execution);
    return {values.untyped(), vectors.untyped()};
  }

 private:
  bool with_vectors_;
};

}  // namespace

/// There is no tiled algorithm: one matrix is a chunk of one.
template <Scalar T>
Eig<T, TiledMatrix> eig(const Input<T>& a, bool with_vectors, const Execution& execution) {
  const char* name = with_vectors ? "eig" : "eigvals";
  const auto [n, cols, device, location] = describe(a);
  require_square(name, n, cols);
  const codelets::batch::Work work = codelets::batch::eig_work<T>(n, with_vectors);
  const double bytes = static_cast<double>(n) * static_cast<double>(n) * (sizeof(T) + sizeof(Complex<T>));
  GraphBuilder graph(name, device,
                     runtime::Workload{.cost = chunk_cost(work, 1),
                                       .double_precision = std::same_as<Real<T>, double>,
                                       .bytes_moved = bytes,
                                       .bytes_held = bytes + work.scratch * sizeof(T),
                                       .inputs = {location}},
                     execution);
  const Eig<T, TiledMatrix> result{graph.result<Complex<T>>(n, 1),
                                   graph.result<Complex<T>>(n, with_vectors ? n : 0)};
  if (n > 0) submit_whole<codelets::batch::Eig<T>>(graph, open(graph, a), result.values, result.vectors);
  return result;
}

template <Scalar T>
Eig<T, Batch> eig(const BatchView<const T>& a, bool with_vectors, const Execution& execution,
                  Statuses* statuses) {
  const Fields results = solve_batch(EigSolver<T>(with_vectors), {Operand::of(a)}, execution, statuses);
  return {results[0].batch<Complex<T>>(a.shape()), results[1].batch<Complex<T>>(a.shape())};
}

template <Scalar T>
std::vector<Eig<T>> eig(const List<T>& a, bool with_vectors, const Execution& execution, Statuses* statuses) {
  return solve_each<T>(EigSolver<T>(with_vectors), {&a}, execution, statuses, [](const Fields& results) {
    return Eig<T>{results[0].matrix<Complex<T>>(), results[1].matrix<Complex<T>>()};
  });
}

#define INSTANTIATE(T)                                                                         \
  template Eig<T, TiledMatrix> eig<T>(const Input<T>&, bool, const Execution&);                \
  template Eig<T, Batch> eig<T>(const BatchView<const T>&, bool, const Execution&, Statuses*); \
  template std::vector<Eig<T>> eig<T>(const List<T>&, bool, const Execution&, Statuses*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
