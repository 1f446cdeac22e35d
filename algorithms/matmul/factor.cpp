#include "algorithms/matmul/factor.hpp"

#include "codelets/elementwise/pack.hpp"

namespace eigentile::algorithms {
namespace {

/// A column-major matrix, and its tiles.
struct StoredMatrix {
  Index rows;
  Index cols;
  Index ld;
  Tiling tiling;
};

/// The matrix whose rows and columns a factor's loops run along, if there is one.
std::optional<StoredMatrix> stored_matrix(const Contraction& loops, Stride stride, const MatmulPlan& plan) {
  struct Side {
    Axis axis;
    Index tile;
  };
  std::vector<Side> sides;
  const auto add = [&](const Loop& loop, Index tile) {
    if (loop.extent > 1 && loop.*stride != 0) sides.push_back({{loop.extent, loop.*stride}, tile});
  };
  add(loops.rows, plan.tile.rows);
  add(loops.inner, plan.depth);
  for (Index width = 1; const Loop& loop : loops.columns) {
    add(loop, std::max<Index>(plan.tile.cols / width, 1));
    width *= loop.extent;
  }
  if (sides.size() != 2) return std::nullopt;
  if (sides[0].axis.stride != 1) std::swap(sides[0], sides[1]);
  const auto [down, across] = std::pair(sides[0], sides[1]);
  if (down.axis.stride != 1 || across.axis.stride < down.axis.extent) return std::nullopt;
  return StoredMatrix{down.axis.extent, across.axis.extent, across.axis.stride, {down.tile, across.tile}};
}

}  // namespace

template <class T>
Factor<T>::Factor(const Array& array)
    : start_(static_cast<const T*>(array.data)), conjugated_(array.conjugated), owner_(array.owner) {
  if (!array.is_tiled()) return;
  memory_ = Region<T>(array.tiled);
  ld_ = memory_.rows();
}

template <class T>
void Factor<T>::pack(GraphBuilder& graph, const std::vector<Axis>& axes) {
  Index entries = 1;
  for (const Axis& axis : axes) entries *= axis.extent;
  if (graph.data().is_gpu()) {
    memory_ = graph.workspace<T>(entries, 1);
    ld_ = entries;
    graph.stage("pack");
    graph.submit<codelets::Pack<T>>(start_, axes, memory_);
    return;
  }
  // Not a task: a budget of 0 allows none on the host, and a GPU cannot read this memory.
  const Matrix<T> packed(entries, 1);
  kernels::copy_strided(kernels::packing(start_, axes, packed.data(), sizeof(T)));
  owner_ = packed.buffer();
  start_ = packed.data();
}

template <class T>
void Factor<T>::open(GraphBuilder& graph, Contraction& loops, Stride stride, const MatmulPlan& plan) {
  if (!memory_.empty()) return;
  const bool may_be_sent = graph.placement().gpu_count() > (graph.data().is_gpu() ? 1 : 0);
  if (may_be_sent && !stored_matrix(loops, stride, plan) && is_too_sparse_to_send(loops, stride)) {
    pack(graph, repack(loops, stride));
    if (!memory_.empty()) return;
  }
  if (const auto matrix = stored_matrix(loops, stride, plan); matrix && may_be_sent) {
    ld_ = matrix->ld;
    return wrap(graph, matrix->rows, matrix->cols, matrix->tiling);
  }
  const Range offsets = reach(loops, stride);
  offset_ = -offsets.begin;
  ld_ = offsets.size();
  wrap(graph, offsets.size(), 1, {may_be_sent ? plan.transfer_entries : whole, 1});
}

template <class T>
void Factor<T>::wrap(const GraphBuilder& graph, Index rows, Index cols, Tiling tiling) {
  // Only ever read.
  const detail::Buffer elements(owner_, const_cast<T*>(start_ - offset_));
  memory_ = Region<T>(detail::wrap_storage({rows, cols, sizeof(T), tiling, graph.data()}, elements, ld_));
}

template <class T>
typename Factor<T>::Part Factor<T>::part(const Contraction& piece, Stride stride, Index offset) const {
  const Range offsets = reach(piece, stride);
  const Index first = offset_ + offset + offsets.begin;
  const Index last = offset_ + offset + offsets.end - 1;
  return {memory_.block({first % ld_, last % ld_ + 1}, {first / ld_, last / ld_ + 1}),
          {-offsets.begin, ld_, conjugated_}};
}

#define INSTANTIATE(T) template class Factor<T>;
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
