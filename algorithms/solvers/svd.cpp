#include "algorithms/solvers/svd.hpp"

#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/reflectors.hpp"
#include "algorithms/stages/tall_svd.hpp"
#include "algorithms/stages/tiled_qr.hpp"
#include "codelets/batch/svd.hpp"

namespace eigentile::algorithms {
namespace {

struct ScaledValues {
  Region<double> values;
  Magnitude magnitude;
};

template <class T>
ScaledValues decompose_tall(GraphBuilder& graph, const Source<T>& source, const Region<T>& u,
                            const Region<T>& v, Index top) {
  const Index m = source.rows();
  const Index n = source.cols();
  if (static_cast<double>(m) <= svd_qr_first_ratio * static_cast<double>(n)) {
    const Region<T> work = graph.workspace<T>(m, n, two_sided_tiling(graph));
    const Magnitude magnitude = load(graph, source, work);
    return {decompose(graph, work, u, v, top), magnitude};
  }
  const TiledQr<T> qr(graph, source);
  const Region<T> r = graph.workspace<T>(n, n, two_sided_tiling(graph));
  qr.copy_r(graph, r);
  if (u.empty()) return {decompose(graph, r, u, v, top), qr.magnitude()};
  fill(graph, u, 1);
  const Region<double> values = decompose(graph, r, u.block({0, n}, {0, top}), v, top);
  graph.stage("apply Q");
  qr.apply(graph, Side::left, Op::none, u);
  return {values, qr.magnitude()};
}

}  // namespace

template <class T>
void svd(GraphBuilder& graph, const Source<T>& a, const Region<T>& u, const Region<Real<T>>& s,
         const Region<T>& vh) {
  const bool wide = a.rows() < a.cols();
  const Index k = s.rows();
  const TiledMatrix<T> v = graph.workspace<T>(vh.cols(), vh.rows(), graph.slabs());
  const auto [values, magnitude] = decompose_tall<T>(graph, a.adjoint(wide), wide ? v : u, wide ? u : v, k);
  graph.stage("finish");
  if (!u.empty() || !vh.empty()) {
    normalize_phases(graph, u.col_block({0, k}), v.col_block({0, k}));
    normalize_phases(graph, u.col_block({k, u.cols()}));
    normalize_phases(graph, v.col_block({k, v.cols()}));
    copy(graph, Source<T>{v}.adjoint(), vh);
  }
  deliver_values(graph, values, magnitude, s);
}

namespace {

template <class T>
class SvdSolver final : public Solver {
 public:
  explicit SvdSolver(const Options& options) : Solver(options.vectors ? "svd" : "svdvals", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    const Index k = std::min(m, n);
    const Index top = options.subset ? options.subset->end : k;
    if (options.subset && options.subset->begin != 0)
      throw InvalidArgument(std::string(name) + ": a subset of singular values must begin with the largest");
    if (top < 0 || top > k) {
      throw InvalidArgument(std::string(name) + ": there are " + std::to_string(k) +
                            " singular values, so no top " + std::to_string(top));
    }
    const auto count_for = [&](Index order) {
      return !options.vectors ? 0 : (options.full && !options.subset ? order : top);
    };
    return {{ResultShape::matrix<T>(m, count_for(m), options.vectors), ResultShape::vector<Real<T>>(top),
             ResultShape::matrix<T>(count_for(n), n, options.vectors)},
            svd_shape<T>(m, n, m * count_for(m) + n * count_for(n)),
            top < k ? codelets::batch::all_triplets_work<T>(m, n, options.vectors)
                    : codelets::batch::svd_work<T>(m, n, count_for(std::max(m, n)))};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    svd(graph, arguments.input<T>(0), arguments.result<T>(0, graph.slabs()), arguments.result<Real<T>>(1),
        arguments.result<T>(2, graph.slabs()));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Svd<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.is_few,
                                          chunk.result<T>(0), chunk.result<Real<T>>(1), chunk.result<T>(2));
  }
};

}  // namespace

std::unique_ptr<Solver> make_svd(detail::Type type, const Options& options) {
  return make_typed<SvdSolver>(type, options);
}

#define INSTANTIATE(T)                                                                            \
  template void svd<T>(GraphBuilder&, const Source<T>&, const Region<T>&, const Region<Real<T>>&, \
                       const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
