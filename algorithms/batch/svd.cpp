#include "codelets/batch/svd.hpp"

#include "algorithms/batch/solve.hpp"

namespace eigentile::detail {

using namespace algorithms;
using namespace algorithms::batch;

namespace {

template <class T>
class SvdSolver final : public BatchSolver {
 public:
  explicit SvdSolver(std::optional<SvdMode> vectors)
      : BatchSolver(vectors ? "svd" : "svdvals", std::same_as<Real<T>, double>), vectors_(vectors) {}

  Problem describe(const Operands& operands) const override {
    const Index m = operands[0].rows;
    const Index n = operands[0].cols;
    const Index k = std::min(m, n);
    const auto count_for = [&](Index order) {
      return !vectors_ ? 0 : (*vectors_ == SvdMode::full ? order : k);
    };
    return {{Field::of<T>(m, count_for(m)), Field::of<Real<T>>(k, 1), Field::of<T>(count_for(n), n)},
            codelets::batch::svd_work<T>(m, n, count_for(std::max(m, n))),
            shape_of<T>(Solver::svd, std::max(m, n), k, m * count_for(m) + n * count_for(n))};
  }

  void submit(GraphBuilder& graph, const Chunk& chunk) const override {
    chunk.submit<codelets::batch::Svd<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.result<T>(0),
                                          chunk.result<Real<T>>(1), chunk.result<T>(2));
  }

  std::vector<Block> start_alone(const Operands& operands, const Execution& execution) const override {
    const auto [u, s, vh] = svd<T>(Input<T>(operands[0].first<T>()), vectors_, execution);
    return {u.untyped(), s.untyped(), vh.untyped()};
  }

 private:
  std::optional<SvdMode> vectors_;
};

}  // namespace

template <Scalar T>
Svd<T, Batch> svd(const BatchView<const T>& a, std::optional<SvdMode> vectors, const Execution& execution,
                  Statuses* statuses) {
  const Fields results = solve_batch(SvdSolver<T>(vectors), {Operand::of(a)}, execution, statuses);
  return {results[0].batch<T>(a.shape()), results[1].batch<Real<T>>(a.shape()),
          results[2].batch<T>(a.shape())};
}

template <Scalar T>
std::vector<Svd<T>> svd(const List<T>& a, std::optional<SvdMode> vectors, const Execution& execution,
                        Statuses* statuses) {
  return solve_each<T>(SvdSolver<T>(vectors), {&a}, execution, statuses, [](const Fields& results) {
    return Svd<T>{results[0].matrix<T>(), results[1].matrix<Real<T>>(), results[2].matrix<T>()};
  });
}

#define INSTANTIATE(T)                                                                               \
  template Svd<T, Batch> svd<T>(const BatchView<const T>&, std::optional<SvdMode>, const Execution&, \
                                Statuses*);                                                          \
  template std::vector<Svd<T>> svd<T>(const List<T>&, std::optional<SvdMode>, const Execution&, Statuses*);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
