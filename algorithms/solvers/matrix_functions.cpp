#include "algorithms/solvers/matrix_functions.hpp"

#include "algorithms/solvers/eigh.hpp"
#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/recompose.hpp"
#include "codelets/batch/functions.hpp"
#include "codelets/spectrum/apply_function.hpp"

namespace eigentile::algorithms {

using kernels::SpectralFunction;

template <class T>
void hermitian_function(GraphBuilder& graph, const Source<T>& a, SpectralFunction function,
                        const Region<T>& result) {
  using R = Real<T>;
  const Index n = a.rows();
  if (n == 0) return;
  const Region<R> values = graph.workspace<R>(n, 1);
  const Region<T> vectors = graph.workspace<T>(n, n, {0, graph.plan().slab});
  eigh(graph, a, {0, n}, values, vectors);
  const Region<R> weights = graph.workspace<R>(n, 1);
  graph.submit_critical<codelets::ApplyFunction<R>>(function, values, weights);
  recompose(graph, Source<T>{vectors}, weights, result);
}

namespace {

template <class T>
class FunctionSolver final : public Solver {
 public:
  FunctionSolver(const char* name, const Options& options, SpectralFunction::Kind kind, double exponent)
      : Solver(name, options),
        function_{kind, exponent, options.shift,
                  options.noise.value_or(std::sqrt(std::numeric_limits<Real<T>>::epsilon()))} {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index n = inputs[0].rows;
    require_square(name, {n, inputs[0].cols});
    if (!std::isfinite(function_.exponent))
      throw InvalidArgument(std::string(name) + ": the exponent must be finite");
    if (!std::isfinite(function_.shift))
      throw InvalidArgument(std::string(name) + ": the shift must be finite");
    Shape shape = shape_of<T>(Factorization::eigh, n, n, n * n);
    shape.extra_entries = 2 * n * n;
    return {{ResultShape::matrix<T>(n, n)}, shape, codelets::batch::function_work<T>(n)};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> a = arguments.input<T>(0).adjoint(options.triangle == Triangle::upper);
    hermitian_function(graph, a, function_, arguments.result<T>(0, {0, graph.plan().slab}));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    const auto lower = chunk.layouts[0].adjoint(options.triangle == Triangle::upper);
    chunk.submit<codelets::batch::HermitianFunction<T>>(graph, chunk.input<T>(0), lower, chunk.is_few,
                                                        function_, chunk.result<T>(0));
  }

 private:
  const SpectralFunction function_;
};

std::unique_ptr<Solver> make_function(const char* name, detail::Type type, const Options& options,
                                      SpectralFunction::Kind kind, double exponent = 1) {
  return with_scalar(type, [&]<class T>() -> std::unique_ptr<Solver> {
    return std::make_unique<FunctionSolver<T>>(name, options, kind, exponent);
  });
}

}  // namespace

std::unique_ptr<Solver> make_powerh(detail::Type type, const Options& options) {
  return make_function("matrix_powerh", type, options, SpectralFunction::Kind::power, options.exponent);
}

std::unique_ptr<Solver> make_sqrth(detail::Type type, const Options& options) {
  return make_function("matrix_sqrth", type, options, SpectralFunction::Kind::power, 0.5);
}

std::unique_ptr<Solver> make_logh(detail::Type type, const Options& options) {
  return make_function("matrix_logh", type, options, SpectralFunction::Kind::logarithm);
}

std::unique_ptr<Solver> make_exph(detail::Type type, const Options& options) {
  return make_function("matrix_exph", type, options, SpectralFunction::Kind::exponential);
}

#define INSTANTIATE(T) \
  template void hermitian_function<T>(GraphBuilder&, const Source<T>&, SpectralFunction, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
