// The pseudo-inverse, the rank and the condition number, from singular values or a Hermitian matrix's
// eigenvalues.
#include "algorithms/solvers/eigh.hpp"
#include "algorithms/solvers/matrix_functions.hpp"
#include "algorithms/solvers/registry.hpp"
#include "algorithms/solvers/svd.hpp"
#include "codelets/batch/functions.hpp"
#include "codelets/elementwise/scale_columns.hpp"
#include "codelets/product/gemm.hpp"
#include "codelets/spectrum/apply_function.hpp"
#include "codelets/spectrum/summarize.hpp"

namespace eigentile::algorithms {
namespace {

using kernels::Cutoff;
using kernels::SpectralFunction;

/// The usual max(m, n) epsilon, but the longer side cannot raise it beyond epsilon^(2/3). In single precision
/// a few million rows would otherwise cut off every value.
double default_tolerance(Index m, Index n, double epsilon) {
  const double by_length =
      std::min(static_cast<double>(std::max(m, n)) * epsilon, std::pow(epsilon, 2.0 / 3));
  return std::max(by_length, static_cast<double>(std::min(m, n)) * epsilon);
}

template <class T>
Cutoff cutoff_of(const Options& options, Index m, Index n) {
  const double epsilon = options.epsilon.value_or(std::numeric_limits<Real<T>>::epsilon());
  return {options.atol, options.rcond.value_or(options.atol > 0 ? 0 : default_tolerance(m, n, epsilon))};
}

/// What the planner is told of the decomposition.
template <class T>
Shape checked_shape(const Solver& solver, const Array& a, bool vectors) {
  const Options& options = solver.options;
  if (!(options.atol >= 0 && options.rcond.value_or(0) >= 0))
    throw InvalidArgument(std::string(solver.name) + ": a tolerance cannot be negative or NaN");
  const Index k = vectors ? std::min(a.rows, a.cols) : 0;
  if (options.hermitian) require_square(solver.name, {a.rows, a.cols});
  Shape shape = options.hermitian ? shape_of<T>(Factorization::eigh, a.rows, a.rows, k * k)
                                  : svd_shape<T>(a.rows, a.cols, (a.rows + a.cols) * k);
  shape.decides_rank = true;
  shape.extra_entries = (a.rows + a.cols) * k;
  return shape;
}

template <class T>
void pseudo_inverse(GraphBuilder& graph, const Source<T>& a, SpectralFunction invert,
                    const Region<T>& result) {
  using R = Real<T>;
  const Index k = std::min(a.rows(), a.cols());
  if (k == 0) return;
  const Region<T> u = graph.workspace<T>(a.rows(), k, graph.slabs());
  const Region<R> values = graph.workspace<R>(k, 1);
  const Region<T> vh = graph.workspace<T>(k, a.cols(), graph.slabs());
  svd(graph, a, u, values, vh);
  const Region<R> weights = graph.workspace<R>(k, 1);
  graph.submit_critical<codelets::ApplyFunction<R>>(invert, values, weights);

  graph.stage("recompose");
  const Plan& plan = graph.plan();
  const Region<T> scaled = graph.workspace<T>(a.cols(), k, graph.slabs());
  for_each_slab(graph, scaled, [&](Range rows, Range cols) {
    const Source<T> piece = Source<T>{vh}.adjoint().block(rows, cols);
    graph.submit<codelets::ScaleColumns<T>>(piece.stored, piece.orientation, weights.row_block(cols),
                                            scaled.block(rows, cols));
  });
  for (const Range pass : split(k, plan.terms)) {
    for_each_slab(graph, result, [&](Range rows, Range cols) {
      for (const Range terms : split(pass, plan.by_columns ? plan.slab : whole)) {
        graph.submit<codelets::Gemm<T>>(kernels::Entries::any, Op::none, Op::adjoint, R(1),
                                        scaled.block(rows, terms), u.block(cols, terms),
                                        R(terms.begin == 0 ? 0 : 1), result.block(rows, cols));
      }
    });
  }
}

template <class T>
class PinvSolver final : public Solver {
 public:
  explicit PinvSolver(const Options& options) : Solver("pinv", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    return {{ResultShape::matrix<T>(n, m)},
            checked_shape<T>(*this, inputs[0], true),
            options.hermitian ? codelets::batch::function_work<T>(n) : codelets::batch::polar_work<T>(m, n)};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> a = arguments.input<T>(0);
    const auto invert = options.hermitian ? hermitian_function<T> : pseudo_inverse<T>;
    invert(graph, a, inversion(a.rows(), a.cols()), arguments.result<T>(0, graph.slabs()));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    const auto submit = [&]<class Codelet>(Codelet) {
      const codelets::batch::Layout& layout = chunk.layouts[0];
      chunk.submit<Codelet>(graph, chunk.input<T>(0), layout, chunk.is_few,
                            inversion(layout.rows, layout.cols), chunk.result<T>(0));
    };
    options.hermitian ? submit(codelets::batch::HermitianFunction<T>{})
                      : submit(codelets::batch::PseudoInverse<T>{});
  }

 private:
  SpectralFunction inversion(Index m, Index n) const {
    return {.kind = SpectralFunction::Kind::pseudo_inverse, .cutoff = cutoff_of<T>(options, m, n)};
  }
};

/// Gives the rank, or else the condition number.
template <class T, bool gives_rank>
class SummarySolver final : public Solver {
 public:
  using R = Real<T>;

  explicit SummarySolver(const Options& options) : Solver(gives_rank ? "matrix_rank" : "cond", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Array& a = inputs[0];
    if (!gives_rank && a.empty()) throw InvalidArgument("cond is not defined for an empty matrix");
    return {{gives_rank ? ResultShape::scalar<Index>() : ResultShape::scalar<R>()},
            checked_shape<T>(*this, a, false),
            codelets::batch::all_triplets_work<T>(a.rows, a.cols, false)};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> a = arguments.input<T>(0);
    const Region<Index> rank = gives_rank ? arguments.result<Index>(0) : Region<Index>{};
    const Region<R> condition = gives_rank ? Region<R>{} : arguments.result<R>(0);
    const Region<R> values = graph.workspace<R>(std::min(a.rows(), a.cols()), 1);
    if (options.hermitian) {
      eigh<T>(graph, a, {0, a.rows()}, values, {});
    } else {
      svd<T>(graph, a, {}, values, {});
    }
    graph.submit<codelets::Summarize<R>>(cutoff_of<T>(options, a.rows(), a.cols()), values, rank, condition);
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    const codelets::batch::Layout& layout = chunk.layouts[0];
    chunk.submit<codelets::batch::Summary<T>>(
        graph, chunk.input<T>(0), layout, chunk.is_few, options.hermitian,
        cutoff_of<T>(options, layout.rows, layout.cols),
        gives_rank ? chunk.result<Index>(0) : Region<Index>{}, gives_rank ? Region<R>{} : chunk.result<R>(0));
  }
};

template <class T>
using RankSolver = SummarySolver<T, true>;
template <class T>
using ConditionSolver = SummarySolver<T, false>;

}  // namespace

std::unique_ptr<Solver> make_pinv(detail::Type type, const Options& options) {
  return make_typed<PinvSolver>(type, options);
}

std::unique_ptr<Solver> make_matrix_rank(detail::Type type, const Options& options) {
  return make_typed<RankSolver>(type, options);
}

std::unique_ptr<Solver> make_cond(detail::Type type, const Options& options) {
  return make_typed<ConditionSolver>(type, options);
}

}  // namespace eigentile::algorithms
