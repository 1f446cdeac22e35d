// With b = r^H r, the pencil (a, b) has the eigenvalues of r^-H a r^-1, or for types 2 and 3 of r a r^H.
#include "algorithms/solvers/eigh.hpp"
#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/cholesky.hpp"
#include "algorithms/stages/tiled_blas.hpp"
#include "codelets/batch/triangular.hpp"

namespace eigentile::algorithms {
namespace {

/// b = op(r) b for upper triangular r.
template <class T>
void multiply_triangular(GraphBuilder& graph, Op op, const Region<T>& r, const Region<T>& b) {
  const Index n = r.rows();
  const Index slab = graph.plan().slab;
  const auto add_product = [&](const Region<T>& left, const Region<T>& right, Real<T> beta,
                               const Region<T>& sum) {
    graph.submit<codelets::Gemm<T>>(kernels::Entries::any, op, Op::none, Real<T>(1), left, right, beta, sum);
  };
  // In this order, each step reads only rows that are still the old ones.
  for (const Range rows : reversed(split(n, slab), op == Op::adjoint)) {
    const Range others = op == Op::none ? Range{rows.end, n} : Range{0, rows.begin};
    const Region<T> triangle = graph.workspace<T>(rows.size(), rows.size());
    copy_block(graph, Source<T>{r.block(rows, rows)}, triangle, {.part = {Part::Kind::upper}});
    for (const Range cols : split(b.cols(), slab)) {
      const Region<T> old =
          graph.workspace<T>(rows.size(), cols.size(), {}, Distribution{.first_owner = cols.begin / slab});
      copy_block(graph, Source<T>{b.block(rows, cols)}, old);
      add_product(triangle, old, 0, b.block(rows, cols));
      if (others.size() > 0)
        add_product(block_of(op, r, rows, others), b.block(others, cols), 1, b.block(rows, cols));
    }
  }
}

Magnitude larger_of(GraphBuilder& graph, const Magnitude& first, const Magnitude& second) {
  const Region<double> both = graph.workspace<double>(2, 1);
  copy_block(graph, Source<double>{first}, both.row_block({0, 1}));
  copy_block(graph, Source<double>{second}, both.row_block({1, 2}));
  return measure(graph, Source<double>{both});
}

/// Reads the lower triangles.
template <class T>
void generalized_eigh(GraphBuilder& graph, const Source<T>& a, const Source<T>& b, int type, Range subset,
                      const Region<Real<T>>& values, const Region<T>& vectors) {
  const Index n = a.rows();
  if (n == 0) return;
  const Index slab = graph.plan().slab;
  // One magnitude for both, so that NaN in a is found before b can fail.
  const Magnitude magnitude = larger_of(graph, measure(graph, a, Part::Kind::hermitian, slab),
                                        measure(graph, b, Part::Kind::hermitian, slab));
  const Region<T> r = graph.workspace<T>(n, n, square_tiles(graph));
  load_hermitian(graph, b, magnitude, r, false);
  factor_cholesky(graph, r);

  graph.stage("standard form");
  const auto from_the_left = [&](const Region<T>& c) {
    type == 1 ? substitute(graph, Op::adjoint, r, c) : multiply_triangular(graph, Op::none, r, c);
  };
  const Region<T> standard = graph.workspace<T>(n, n, square_tiles(graph));
  {
    const Region<T> half = graph.workspace<T>(n, n, square_tiles(graph));
    load_hermitian(graph, a, magnitude, half, true);
    from_the_left(half);
    copy(graph, Source<T>{half}.adjoint(), standard);
  }
  from_the_left(standard);

  eigh(graph, Source<T>{standard}, subset, values, vectors);
  if (vectors.empty()) return;
  graph.stage("restore");
  type == 3 ? multiply_triangular(graph, Op::adjoint, r, vectors) : substitute(graph, Op::none, r, vectors);
}

template <class T>
class GeneralizedEighSolver final : public Solver {
 public:
  explicit GeneralizedEighSolver(const Options& options)
      : Solver(options.vectors ? "eigh" : "eigvalsh", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    Problem problem = describe_eigh<T>(*this, inputs[0]);
    const Index n = inputs[0].rows;
    if (inputs[1].rows != n || inputs[1].cols != n) {
      throw InvalidArgument(std::string(name) + " needs a and b of one size, but a is " + shape_text(n, n) +
                            " and b is " + shape_text(inputs[1].rows, inputs[1].cols));
    }
    if (options.type < 1 || options.type > 3)
      throw InvalidArgument(std::string(name) + ": the type must be 1, 2 or 3, not " +
                            std::to_string(options.type));
    problem.in_chunk = codelets::batch::pencil_work<T>(n, problem.tiled->vector_entries > 0);
    problem.tiled->extra_entries = 3 * n * n;
    return problem;
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> a = arguments.input<T>(0).adjoint(is_upper());
    generalized_eigh(graph, a, arguments.input<T>(1).adjoint(is_upper()), options.type,
                     subset_of(options, a.rows()), arguments.result<Real<T>>(0),
                     arguments.result<T>(1, {0, graph.plan().slab}));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::GeneralizedEigh<T>>(
        graph, chunk.input<T>(0), chunk.layouts[0].adjoint(is_upper()), chunk.input<T>(1),
        chunk.layouts[1].adjoint(is_upper()), options.type, chunk.is_few,
        subset_of(options, chunk.layouts[0].rows).begin, chunk.result<Real<T>>(0), chunk.result<T>(1));
  }

  const char* lack_of_definiteness() const override { return " has a b that is not positive definite"; }

 private:
  bool is_upper() const { return options.triangle == Triangle::upper; }
};

}  // namespace

std::unique_ptr<Solver> make_generalized_eigh(detail::Type type, const Options& options) {
  return make_typed<GeneralizedEighSolver>(type, options);
}

}  // namespace eigentile::algorithms
