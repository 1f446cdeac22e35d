// A lower triangle is taken as the adjoint of an upper one.
#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/cholesky.hpp"
#include "algorithms/stages/tiled_blas.hpp"
#include "codelets/batch/triangular.hpp"
#include "codelets/product/check_diagonal.hpp"

namespace eigentile::algorithms {
namespace {

/// x = op(r)^-1 b, from the upper triangle of r.
template <class T>
void solve_triangular(GraphBuilder& graph, Op op, blas::Diagonal diagonal, const Source<T>& r,
                      const Source<T>& b, const Region<T>& x) {
  if (x.empty()) return;
  const Index n = r.rows();
  const bool is_unit = diagonal == blas::Diagonal::unit;
  graph.stage("load");
  const Region<T> triangle = graph.workspace<T>(n, n, square_tiles(graph));
  copy(graph, r, triangle, {.part = {Part::Kind::upper, is_unit ? -1 : 0}});
  const Magnitude of_r = measure(graph, Source<T>{triangle});
  const Magnitude of_b = measure(graph, b);
  for (const Range part : split(is_unit ? 0 : n, graph.plan().slab))
    graph.submit<codelets::CheckDiagonal<T>>(of_r, of_b, triangle.block(part, part));
  copy(graph, b, x);
  graph.stage("solve");
  substitute(graph, op, triangle, x, diagonal);
}

template <class T>
class TriangularSolver final : public Solver {
 public:
  explicit TriangularSolver(const Options& options) : Solver("solve_triangular", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index n = inputs[0].rows;
    const Index sides = inputs[1].cols;
    require_square(name, {n, inputs[0].cols});
    if (inputs[1].rows != n) {
      throw InvalidArgument("solve_triangular needs as many rows in b as in a, but a is " + shape_text(n, n) +
                            " and b is " + shape_text(inputs[1].rows, sides));
    }
    return {{ResultShape::matrix<T>(n, sides)},
            shape_of<T>(Factorization::triangular, n, n, n * sides),
            codelets::batch::triangular_work<T>(n, sides)};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    solve_triangular(graph, op(), diagonal(), arguments.input<T>(0).adjoint(is_lower()),
                     arguments.input<T>(1), arguments.result<T>(0, square_tiles(graph)));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::SolveTriangular<T>>(graph, op(), diagonal(), chunk.input<T>(0),
                                                      chunk.layouts[0].adjoint(is_lower()), chunk.input<T>(1),
                                                      chunk.layouts[1], chunk.result<T>(0));
  }

 private:
  bool is_lower() const { return options.triangle == Triangle::lower; }
  Op op() const { return is_lower() ? Op::adjoint : Op::none; }
  blas::Diagonal diagonal() const {
    return options.unit_diagonal ? blas::Diagonal::unit : blas::Diagonal::stored;
  }
};

}  // namespace

std::unique_ptr<Solver> make_solve_triangular(detail::Type type, const Options& options) {
  return make_typed<TriangularSolver>(type, options);
}

}  // namespace eigentile::algorithms
