#include "algorithms/solvers/eigh.hpp"

#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/band_reduction.hpp"
#include "algorithms/stages/divide_and_conquer.hpp"
#include "codelets/band/tridiagonalize.hpp"
#include "codelets/batch/eigh.hpp"
#include "codelets/product/gemm.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
Reduction<T> reduce_in_one_stage(GraphBuilder& graph, const Region<T>& a) {
  graph.stage("reduce");
  const Index n = a.rows();
  const Region<double> diagonals = graph.workspace<double>(n, 2);
  const Region<T> taus = graph.workspace<T>(1, n);
  const Reduction<T> reduction{diagonals, {a.block({1, n}, {0, n - 1}), taus}};
  graph.submit_critical<codelets::Tridiagonalize<T>>(a, reduction.left.taus, reduction.diagonals);
  return reduction;
}

}  // namespace

template <class T>
void eigh(GraphBuilder& graph, const Source<T>& a, Range subset, const Region<Real<T>>& values,
          const Region<T>& vectors) {
  using R = Real<T>;
  constexpr auto tridiagonal = kernels::Problem::tridiagonal;
  const Index n = a.rows();
  if (n == 0) return;
  const bool one_stage = n <= graph.plan().one_stage_order;
  // A GPU's one-stage reduction reads both triangles, and slabs load only the lower.
  const Index slab = one_stage && graph.placement().gpu != nullptr ? whole : graph.plan().slab;
  const TiledMatrix<T> work = graph.workspace<T>(n, n, {0, slab});
  const Magnitude magnitude = load(graph, a, work, Part::Kind::hermitian, slab);
  const Reduction<T> reduction =
      one_stage ? reduce_in_one_stage(graph, work) : reduce_to_tridiagonal(graph, work);

  Region<double> scaled_values;
  if (vectors.empty()) {
    scaled_values = find_values<R>(graph, tridiagonal, reduction.diagonals, subset);
  } else if (!one_stage && graph.plan().forms_q_early && vectors.cols() == n) {
    const Region<T> qh = form_adjoint_of_q(graph, reduction.left);
    const Spectrum<R> spectrum = divide_and_conquer<R>(graph, tridiagonal, reduction.diagonals);
    scaled_values = spectrum.values;
    const Region<T> z = graph.workspace<T>(n, n, {0, slab});
    gather_vectors(graph, spectrum.right, spectrum.order, 0, z);
    graph.stage("back-transform");
    for (const Range cols : split(n, slab)) {
      graph.submit<codelets::Gemm<T>>(kernels::Entries::near_unit, Op::adjoint, Op::none, R(1), qh,
                                      z.col_block(cols), R(0), vectors.col_block(cols));
    }
  } else {
    // The result is still unused, and on a GPU there is no memory to waste.
    Region<R> lent;
    if constexpr (!is_complex<T>) {
      if (vectors.cols() == n && graph.data().is_gpu() && !graph.plan().by_columns) lent = vectors;
    }
    const Spectrum<R> spectrum = divide_and_conquer<R>(graph, tridiagonal, reduction.diagonals, lent);
    scaled_values = spectrum.values.row_block(subset);
    gather_vectors(graph, spectrum.right, spectrum.order, subset.begin, vectors);
    transform_back(graph, reduction.left, vectors, vectors.cols());
  }
  graph.stage("finish");
  normalize_phases(graph, vectors);
  deliver_values(graph, scaled_values, magnitude, values);
}

template <class T>
Problem describe_eigh(const Solver& solver, const Array& a) {
  const Index n = a.rows;
  require_square(solver.name, {n, a.cols});
  const auto [begin, end] = subset_of(solver.options, n);
  if (begin < 0 || begin > end || end > n) {
    throw InvalidArgument(std::string(solver.name) + ": the subset [" + std::to_string(begin) + ", " +
                          std::to_string(end) + ") is not within the " + std::to_string(n) + " eigenvalues");
  }
  const bool wanted = solver.options.vectors;
  const Index vectors = wanted ? end - begin : 0;
  return {{ResultShape::vector<Real<T>>(end - begin), ResultShape::matrix<T>(n, vectors, wanted)},
          shape_of<T>(Factorization::eigh, n, n, n * vectors),
          codelets::batch::eigh_work<T>(n, vectors > 0)};
}

namespace {

template <class T>
class EighSolver final : public Solver {
 public:
  explicit EighSolver(const Options& options) : Solver(options.vectors ? "eigh" : "eigvalsh", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    return describe_eigh<T>(*this, inputs[0]);
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> a = arguments.input<T>(0).adjoint(options.triangle == Triangle::upper);
    eigh(graph, a, subset_of(options, a.rows()), arguments.result<Real<T>>(0),
         arguments.result<T>(1, {0, graph.plan().slab}));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    const auto lower = chunk.layouts[0].adjoint(options.triangle == Triangle::upper);
    chunk.submit<codelets::batch::Eigh<T>>(graph, chunk.input<T>(0), lower, chunk.is_few,
                                           subset_of(options, lower.rows).begin, chunk.result<Real<T>>(0),
                                           chunk.result<T>(1));
  }
};

}  // namespace

std::unique_ptr<Solver> make_eigh(detail::Type type, const Options& options) {
  return make_typed<EighSolver>(type, options);
}

#define INSTANTIATE(T)                                                                                     \
  template void eigh<T>(GraphBuilder&, const Source<T>&, Range, const Region<Real<T>>&, const Region<T>&); \
  template Problem describe_eigh<T>(const Solver&, const Array&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
