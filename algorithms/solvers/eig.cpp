// There is no tiled algorithm: one matrix is a chunk of one.
#include "codelets/batch/eig.hpp"

#include "algorithms/solvers/registry.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
class EigSolver final : public Solver {
 public:
  explicit EigSolver(const Options& options) : Solver(options.vectors ? "eig" : "eigvals", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index n = inputs[0].rows;
    require_square(name, {n, inputs[0].cols});
    return {.results = {ResultShape::vector<Complex<T>>(n),
                        ResultShape::matrix<Complex<T>>(n, options.vectors ? n : 0, options.vectors)},
            .in_chunk = codelets::batch::eig_work<T>(n, options.vectors)};
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Eig<T>>(graph, chunk.input<T>(0), chunk.layouts[0],
                                          chunk.result<Complex<T>>(0), chunk.result<Complex<T>>(1));
  }
};

}  // namespace

std::unique_ptr<Solver> make_eig(detail::Type type, const Options& options) {
  return make_typed<EigSolver>(type, options);
}

}  // namespace eigentile::algorithms
