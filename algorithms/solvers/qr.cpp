#include <eigentile/qr.hpp>

#include "algorithms/graph/one_task.hpp"
#include "algorithms/stages/tiled_qr.hpp"
#include "codelets/batch/qr.hpp"

namespace eigentile::detail {

using namespace algorithms;

template <Scalar T>
Qr<T, TiledMatrix> qr(const Input<T>& a, QrMode mode, const Execution& execution) {
  const auto [m, n, device, location] = describe(a);
  const Index k = mode == QrMode::complete ? m : std::min(m, n);
  const bool forms_q = mode != QrMode::r;
  GraphBuilder graph("qr", device, shape_of<T>(Solver::qr, m, n, forms_q ? m * k : 0, location), execution);
  const TiledMatrix<T> q = graph.result<T>(forms_q ? m : 0, forms_q ? k : 0, graph.slabs());
  const TiledMatrix<T> r = graph.result<T>(k, n, graph.plan().one_task ? Tiling{} : graph.slabs());
  if (graph.plan().one_task) {
    submit_whole<codelets::batch::Qr<T>>(graph, open(graph, a), q, r);
    return {q, r};
  }

  const TiledQr<T> factors(graph, open(graph, a), r);
  if (forms_q) {
    graph.stage("form Q");
    factors.form_q(graph, q);
  }
  return {q, r};
}

template <Scalar T>
QrFactors<T, TiledMatrix> qr_factor(const Input<T>& a, const Execution& execution) {
  const auto [m, n, device, location] = describe(a);
  GraphBuilder graph("qr_factor", device, shape_of<T>(Solver::qr, m, n, 0, location), execution);
  const TiledMatrix<T> r = graph.result<T>(std::min(m, n), n, graph.slabs());
  return {std::make_shared<const TiledQr<T>>(graph, open(graph, a), r), r};
}

template <Scalar T>
RawQr<T, TiledMatrix> qr_raw(const Input<T>& a, const Execution& execution) {
  const auto [m, n, device, location] = describe(a);
  Shape shape = shape_of<T>(Solver::qr, m, n, 0, location);
  shape.whole_columns = true;
  GraphBuilder graph("qr_raw", device, shape, execution);
  const RawQr<T, TiledMatrix> raw{graph.result<T>(m, n, {graph.plan().domain, graph.plan().panel}),
                                  graph.result<T>(std::min(m, n), 1, {graph.plan().panel, 0})};
  const TiledQr<T> factors(graph, open(graph, a), {}, PanelTree::flat);
  graph.stage("finish");
  factors.copy_raw(graph, raw.h, raw.tau);
  return raw;
}

template <Scalar T>
TiledMatrix<T> apply_q(const TiledQr<T>* reflectors, Side side, Op op, const Input<T>& c,
                       const Execution& execution) {
  if (reflectors == nullptr) throw InvalidArgument("apply_q needs the result of qr_factor");
  const InputInfo info = describe(c);
  const Index m = reflectors->rows();
  if ((side == Side::left ? info.rows : info.cols) != m) {
    throw InvalidArgument("apply_q: Q of order " + std::to_string(m) + " cannot multiply a " + info.shape() +
                          " matrix from the " + (side == Side::left ? "left" : "right"));
  }
  Shape shape = shape_of<T>(Solver::qr, m, reflectors->reflector_count(), info.rows * info.cols,
                            info.location, {.pending = reflectors->pending()});
  shape.given_leaf = reflectors->largest_leaf();
  GraphBuilder graph("apply_q", info.device, shape, execution);
  // From the right, a slab is one of rows.
  const bool right = side == Side::right;
  const Tiling tiling = right ? Tiling{graph.plan().slab, graph.plan().domain} : graph.slabs();
  const TiledMatrix<T> scaled = graph.workspace<T>(info.rows, info.cols, tiling);
  const TiledMatrix<T> product = graph.result<T>(info.rows, info.cols, tiling);
  if (right) {
    for (const auto& each : {scaled, product})
      distribute(each.untyped(), {graph.plan().distribution.cols, graph.plan().distribution.rows});
  }
  const auto copy_slabs = [&](const Source<T>& from, const Region<T>& to, const CopyOptions& options) {
    for_each_slab(graph, from.adjoint(right), [&](Range rows, Range cols) {
      if (right) std::swap(rows, cols);
      copy_block(graph, from.block(rows, cols), to.block(rows, cols), options);
    });
  };

  const Source<T> source = open(graph, c);
  const Magnitude magnitude = measure(graph, source.adjoint(right));
  copy_slabs(source, scaled, {.divide_by = magnitude});
  graph.stage("apply Q");
  reflectors->apply(graph, side, op, scaled);
  graph.stage("finish");
  copy_slabs({scaled}, product, {.multiply_by = magnitude});
  return product;
}

#define INSTANTIATE(T)                                                                \
  template Qr<T, TiledMatrix> qr<T>(const Input<T>&, QrMode, const Execution&);       \
  template QrFactors<T, TiledMatrix> qr_factor<T>(const Input<T>&, const Execution&); \
  template RawQr<T, TiledMatrix> qr_raw<T>(const Input<T>&, const Execution&);        \
  template TiledMatrix<T> apply_q<T>(const TiledQr<T>*, Side, Op, const Input<T>&, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
