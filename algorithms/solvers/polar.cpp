#include "algorithms/solvers/registry.hpp"
#include "algorithms/solvers/svd.hpp"
#include "algorithms/stages/recompose.hpp"
#include "algorithms/stages/tiled_blas.hpp"
#include "codelets/batch/functions.hpp"

namespace eigentile::algorithms {
namespace {

/// From the thin SVD, which needs no condition on the rank: a = (U V^H) (V S V^H).
template <class T>
void polar(GraphBuilder& graph, const Source<T>& a, const Region<T>& u, const Region<T>& p) {
  const Index k = std::min(a.rows(), a.cols());
  if (k == 0) return fill(graph, p);
  const Region<T> left = graph.workspace<T>(a.rows(), k, graph.slabs());
  const Region<Real<T>> values = graph.workspace<Real<T>>(k, 1);
  const Region<T> vh = graph.workspace<T>(k, a.cols(), graph.slabs());
  svd(graph, a, left, values, vh);
  recompose(graph, Source<T>{vh}.adjoint(), values, p);
  multiply(graph, Op::none, left, vh, u);
}

template <class T>
class PolarSolver final : public Solver {
 public:
  explicit PolarSolver(const Options& options) : Solver("polar", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    Shape shape = svd_shape<T>(m, n, (m + n) * std::min(m, n));
    shape.extra_entries = m * n + 2 * n * n;
    return {{ResultShape::matrix<T>(m, n), ResultShape::matrix<T>(n, n)},
            shape,
            codelets::batch::polar_work<T>(m, n)};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    polar(graph, arguments.input<T>(0), arguments.result<T>(0, graph.slabs()),
          arguments.result<T>(1, graph.slabs()));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Polar<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.is_few,
                                            chunk.result<T>(0), chunk.result<T>(1));
  }
};

}  // namespace

std::unique_ptr<Solver> make_polar(detail::Type type, const Options& options) {
  return make_typed<PolarSolver>(type, options);
}

}  // namespace eigentile::algorithms
