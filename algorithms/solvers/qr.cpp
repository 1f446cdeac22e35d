#include "algorithms/solvers/qr.hpp"

#include "algorithms/solvers/registry.hpp"
#include "algorithms/stages/reflectors.hpp"
#include "algorithms/stages/tiled_qr.hpp"
#include "codelets/batch/qr.hpp"

namespace eigentile::algorithms {

template <class T>
void qr(GraphBuilder& graph, const Source<T>& a, const Region<T>& q, const Region<T>& r) {
  const TiledQr<T> factors(graph, a, r);
  if (q.empty()) return;
  graph.stage("form Q");
  factors.form_q(graph, q);
}

namespace {

template <class T>
class QrSolver final : public Solver {
 public:
  explicit QrSolver(const Options& options) : Solver("qr", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    const Index k = options.vectors && options.full ? m : std::min(m, n);
    const auto q = options.vectors ? ResultShape::matrix<T>(m, k) : ResultShape::matrix<T>(0, 0, false);
    auto r = ResultShape::matrix<T>(k, n);
    r.nonzero_rows = std::min(m, n);
    return {.results = {q, r},
            .tiled = shape_of<T>(Factorization::qr, m, n, m * q.cols),
            .in_chunk = codelets::batch::qr_work<T>(m, n, q.cols),
            // The kernels that keep a member's panels in registers are faster.
            .allows_lockstep = kernels::batch::qr_method<T>(m, n) == kernels::batch::QrMethod::in_lock_step};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    qr(graph, arguments.input<T>(0), arguments.result<T>(0, graph.slabs()),
       arguments.result<T>(1, graph.slabs()));
  }

  void solve_chunk(GraphBuilder& graph, const batch::Chunk& chunk) const override {
    chunk.submit<codelets::batch::Qr<T>>(graph, chunk.input<T>(0), chunk.layouts[0], chunk.result<T>(0),
                                         chunk.result<T>(1));
  }
};

template <class T>
class RawQrSolver final : public Solver {
 public:
  explicit RawQrSolver(const Options& options) : Solver("qr_raw", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = inputs[0].cols;
    Shape shape = shape_of<T>(Factorization::qr, m, n, 0);
    shape.whole_columns = true;
    return {{ResultShape::matrix<T>(m, n), ResultShape::vector<T>(std::min(m, n))}, shape};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Region<T> h = arguments.result<T>(0, {graph.plan().domain, graph.plan().panel});
    const Region<T> tau = arguments.result<T>(1, {graph.plan().panel, 0});
    const TiledQr<T> factors(graph, arguments.input<T>(0), {}, PanelTree::flat);
    graph.stage("finish");
    factors.copy_raw(graph, h, tau);
  }
};

/// LAPACK's orgqr: the first columns of Q, as many as the first input has, or with `full` all. The second is
/// the column of taus. No entry of a reflector exceeds one by much, as none of geqrf's does.
template <class T>
class RawQSolver final : public Solver {
 public:
  explicit RawQSolver(const Options& options) : Solver("q_from_raw", options) {}

  Problem describe(std::span<const Array> inputs) const override {
    const Index m = inputs[0].rows;
    const Index n = options.full ? m : inputs[0].cols;
    const Index k = inputs[1].rows;
    if (k > inputs[0].cols || n > m || inputs[1].cols != 1)
      throw InvalidArgument("q_from_raw: the reflectors and their taus do not fit");
    Shape shape = shape_of<T>(Factorization::qr, m, k, m * n / 4);
    shape.whole_columns = true;
    return {{ResultShape::matrix<T>(m, n)}, shape};
  }

  void solve_tiled(GraphBuilder& graph, Arguments& arguments) const override {
    const Source<T> given_taus = arguments.input<T>(1);
    const Index k = given_taus.rows();
    const Region<T> q = arguments.result<T>(0, {0, graph.plan().slab});
    fill(graph, q, 1);
    if (k == 0) return;
    const Index width = graph.plan().applied_reflectors;
    const Region<T> dense = graph.workspace<T>(q.rows(), k, {0, width});
    const Region<T> taus = graph.workspace<T>(1, k);
    const Reflectors<T> reflectors{dense, taus};
    copy(graph, arguments.input<T>(0).block({0, q.rows()}, {0, k}), reflectors.dense);
    copy_block(graph, given_taus.transposed(), reflectors.taus);
    form_q(graph, reflectors, q);
  }
};

}  // namespace

std::unique_ptr<Solver> make_q_from_raw(detail::Type type, const Options& options) {
  return make_typed<RawQSolver>(type, options);
}

std::unique_ptr<Solver> make_qr(detail::Type type, const Options& options) {
  return make_typed<QrSolver>(type, options);
}

std::unique_ptr<Solver> make_qr_raw(detail::Type type, const Options& options) {
  return make_typed<RawQrSolver>(type, options);
}

#define INSTANTIATE(T) \
  template void qr<T>(GraphBuilder&, const Source<T>&, const Region<T>&, const Region<T>&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
