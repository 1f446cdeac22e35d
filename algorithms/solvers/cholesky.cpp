#include "algorithms/stages/cholesky.hpp"

#include "algorithms/solvers/registry.hpp"
#include "codelets/batch/triangular.hpp"

namespace eigentile::algorithms {
namespace {

/// Reads the lower triangle.
template <class T>
void cholesky(GraphBuilder& graph, const Source<T>& a, Triangle triangle, const Region<T>& factor) {
  const Index n = a.rows();
  if (n == 0) return;
  const Index slab = graph.plan().slab;
  const Region<T> r = graph.workspace<T>(n, n, square_tiles(graph));
  load_hermitian(graph, a, measure(graph, a, Part::Kind::hermitian, slab), r, false);
  factor_cholesky(graph, r);

  graph.stage("finish");
  const bool is_lower = triangle == Triangle::lower;
  for (const Range cols : split(n, slab)) {
    const Range stored = is_lower ? Range{cols.begin, n} : Range{0, cols.end};
    const Range zeros = is_lower ? Range{0, cols.begin} : Range{cols.end, n};
    const Part part = is_lower ? Part{Part::Kind::lower} : Part{Part::Kind::upper, cols.begin};
    copy_block(graph, Source<T>{r}.adjoint(is_lower).block(stored, cols), factor.block(stored, cols), {part});
    fill(graph, factor.block(zeros, cols));
  }
}

template <class T>
class CholeskySolver final : public Solver {
 public:
  explicit CholeskySolver(const Options& options) : Solver("cholesky", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index n = inputs[0].rows;
    require_square(name, {n, inputs[0].cols});
    return {.results = {ResultShape::matrix<T>(n, n)},
            .tiled = shape_of<T>(Factorization::triangular, n, n, n * n / 3),
            .in_chunk = codelets::batch::triangular_work<T>(n, n / 3),
            .allows_lockstep = false};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    cholesky(graph, arguments.input<T>(0).adjoint(options.triangle == Triangle::upper), options.triangle,
             arguments.result<T>(0, square_tiles(graph)));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Cholesky<T>>(graph, chunk.input<T>(0),
                                               chunk.layouts[0].adjoint(options.triangle == Triangle::upper),
                                               options.triangle, chunk.result<T>(0));
  }
};

}  // namespace

std::unique_ptr<Solver> make_cholesky(detail::Type type, const Options& options) {
  return make_typed<CholeskySolver>(type, options);
}

}  // namespace eigentile::algorithms
