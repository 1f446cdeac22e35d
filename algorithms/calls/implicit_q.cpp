// qr_factor and apply_q. They have no description, as Q's reflectors are no array.
#include <eigentile/qr.hpp>

#include "algorithms/calls/arrays.hpp"
#include "algorithms/stages/tiled_qr.hpp"

namespace eigentile::detail {

using namespace algorithms;
using runtime::Completion;

template <Scalar T>
QrFactors<T, TiledMatrix> qr_factor(const Array& a, bool is_async, const Execution& execution) {
  check_array(a);
  const Call call(a.device, execution,
                  is_async || a.is_tiled() ? Completion::future : Completion::in_stream_order);
  const Array r = new_result(call, packed(a.type, std::min(a.rows, a.cols), a.cols, a.device));
  Shape shape = shape_of<T>(Factorization::qr, a.rows, a.cols, 0);
  shape.inputs = {location_of(a)};
  GraphBuilder graph("qr_factor", call, shape, {.keeps_workspace = true});
  const TiledMatrix<T> triangle(graph.result(r, graph.slabs()));
  return {std::make_shared<const TiledQr<T>>(graph, open<T>(graph, a), triangle), triangle};
}

template <Scalar T>
TiledMatrix<T> apply_q(const TiledQr<T>* reflectors, Side side, Op op, const Array& c, bool is_async,
                       const Execution& execution) {
  if (reflectors == nullptr) throw InvalidArgument("apply_q needs the result of qr_factor");
  check_array(c);
  const Index m = reflectors->rows();
  const bool right = side == Side::right;
  if ((right ? c.cols : c.rows) != m) {
    throw InvalidArgument("apply_q: Q of order " + std::to_string(m) + " cannot multiply a " +
                          shape_text(c.rows, c.cols) + " matrix from the " + (right ? "right" : "left"));
  }
  const bool needs_replicas =
      is_async || c.is_tiled() || reflectors->pending() || !reflectors->is_all_on(c.device);
  const Call call(c.device, execution, needs_replicas ? Completion::future : Completion::in_stream_order);
  const Array result = new_result(call, packed(c.type, c.rows, c.cols, c.device));
  Shape shape = shape_of<T>(Factorization::qr, m, reflectors->reflector_count(), c.rows * c.cols);
  shape.inputs = {location_of(c), {.pending = reflectors->pending()}};
  shape.given_leaf = reflectors->largest_leaf();
  GraphBuilder graph("apply_q", call, shape);

  // From the right, a slab is one of rows.
  const Plan& plan = graph.plan();
  const Tiling tiling = right ? Tiling{plan.slab, plan.domain} : graph.slabs();
  const Distribution owners =
      right ? Distribution{plan.distribution.cols, plan.distribution.rows} : plan.distribution;
  const TiledMatrix<T> scaled = graph.workspace<T>(c.rows, c.cols, tiling, owners);
  const TiledMatrix<T> product(graph.result(result, tiling, owners));
  const auto copy_slabs = [&](const Source<T>& from, const Region<T>& to, const CopyOptions& options) {
    for_each_slab(graph, from.adjoint(right), [&](Range rows, Range cols) {
      if (right) std::swap(rows, cols);
      copy_block(graph, from.block(rows, cols), to.block(rows, cols), options);
    });
  };

  const Source<T> source = open<T>(graph, c);
  const Magnitude magnitude = measure(graph, source.adjoint(right));
  copy_slabs(source, scaled, {.divide_by = magnitude});
  graph.stage("apply Q");
  reflectors->apply(graph, side, op, scaled);
  graph.stage("finish");
  copy_slabs({scaled}, product, {.multiply_by = magnitude});
  return product;
}

#define INSTANTIATE(T)                                                                   \
  template QrFactors<T, TiledMatrix> qr_factor<T>(const Array&, bool, const Execution&); \
  template TiledMatrix<T> apply_q<T>(const TiledQr<T>*, Side, Op, const Array&, bool, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
