#include "algorithms/graph/source.hpp"

#include "codelets/elementwise/measure.hpp"
#include "codelets/elementwise/pack.hpp"
#include "runtime/data/storage.hpp"

namespace eigentile::algorithms {
namespace {

template <class T>
bool is_column_major(const View<const T>& view) {
  return (view.row_stride == 1 || view.rows == 1) && (view.col_stride >= view.rows || view.cols == 1);
}

template <class T>
Region<T> wrap(const GraphBuilder& graph, const View<const T>& view, const detail::Buffer& owner) {
  // Only ever read.
  const detail::Buffer borrowed(owner, const_cast<T*>(view.data));
  const detail::Block matrix =
      detail::wrap_storage({view.rows, view.cols, sizeof(T), graph.slabs(), view.device}, borrowed,
                           view.cols == 1 ? view.rows : view.col_stride);
  if (graph.placement().out_of_core) matrix.storage->keep_no_windows();
  return Region<T>(matrix);
}

template <class T>
std::vector<runtime::Area> pieces_read(const GraphBuilder& graph, const Source<T>& source, Part::Kind part,
                                       Index slab) {
  std::vector<runtime::Area> pieces;
  if (part == Part::Kind::hermitian) {
    for (const Range cols : split(source.cols(), slab)) pieces.push_back({{cols.begin, source.rows()}, cols});
  } else {
    for_each_slab(graph, source, [&](Range rows, Range cols) { pieces.push_back({rows, cols}); });
  }
  return pieces;
}

template <class T>
Source<T> pack(GraphBuilder& graph, const View<const T>& view) {
  const std::vector<Axis> axes{{view.rows, view.row_stride}, {view.cols, view.col_stride}};
  if (view.device.is_gpu()) {
    graph.stage("load");
    const TiledMatrix<T> packed = graph.workspace<T>(view.rows, view.cols);
    graph.submit<codelets::Pack<T>>(view.data, axes, packed);
    return {packed, {.conjugated = view.conjugated}};
  }
  // Not a task: a budget of 0 allows none on the host, and a GPU cannot read this memory.
  const Matrix<T> packed(view.rows, view.cols);
  kernels::copy_strided(kernels::packing(view.data, axes, packed.data(), sizeof(T)));
  return {TiledMatrix<T>(packed, graph.slabs()), {.conjugated = view.conjugated}};
}

template <class T>
Source<T> source_of(GraphBuilder& graph, const Array& input) {
  if (input.is_tiled()) return Source<T>{Region<T>(input.tiled)}.adjoint(input.conjugated);
  const View<const T> view = input.first<T>();
  if (view.rows == 0 || view.cols == 0) return {graph.workspace<T>(view.rows, view.cols)};
  if (is_column_major(view)) return {wrap(graph, view, input.owner), {false, view.conjugated}};
  if (is_column_major(view.transposed()))
    return {wrap(graph, view.transposed(), input.owner), {true, view.conjugated}};
  return pack(graph, view);
}

}  // namespace

runtime::InputLocation location_of(const Array& input) {
  const double entries = static_cast<double>(input.rows) * static_cast<double>(input.cols);
  runtime::Storage* const tiled = input.tiled.storage.get();
  return {input.data, tiled, entries * static_cast<double>(bytes_of(input.type)),
          tiled != nullptr && tiled->is_pending()};
}

template <class T>
Source<T> open(GraphBuilder& graph, const Array& input) {
  Source<T> source = source_of<T>(graph, input);
  graph.keep(source.stored.untyped());
  return source;
}

template <class T>
Magnitude measure(GraphBuilder& graph, const Source<T>& source, Part::Kind part, Index slab) {
  graph.stage("load");
  const std::vector<runtime::Area> pieces = pieces_read(graph, source, part, slab);
  TiledMatrix<double> each = graph.workspace<double>(std::ssize(pieces), 1, {1, 1}, Distribution{.rows = 1});
  const int highest = kernels::highest_safe_exponent<T>(source.rows(), source.cols());
  for (Index k = 0; const auto& [rows, cols] : pieces) {
    const Source<T> piece = source.block(rows, cols);
    graph.submit<codelets::Measure<T>>(piece.stored, piece.orientation, Part{part}, highest,
                                       each.tile(k++, 0));
  }
  if (pieces.size() == 1) return each;
  const Magnitude magnitude = graph.workspace<double>(1, 1);
  graph.submit<codelets::Measure<double>>(each, codelets::Orientation{}, Part{}, 0, magnitude);
  return magnitude;
}

template <class T>
Magnitude load(GraphBuilder& graph, const Source<T>& source, const Region<T>& target, Part::Kind part,
               Index slab) {
  const Magnitude magnitude = measure(graph, source, part, slab);
  for (const auto& [rows, cols] : pieces_read(graph, source, part, slab)) {
    copy_block(graph, source.block(rows, cols), target.block(rows, cols),
               {.part = {part}, .divide_by = magnitude});
    if (part != Part::Kind::hermitian || !graph.plan().by_columns) continue;
    const Range above{0, rows.begin};
    copy_block(graph, source.adjoint().block(above, cols), target.block(above, cols),
               {.divide_by = magnitude});
  }
  return magnitude;
}

#define INSTANTIATE(T)                                                               \
  template Source<T> open<T>(GraphBuilder&, const Array&);                           \
  template Magnitude measure<T>(GraphBuilder&, const Source<T>&, Part::Kind, Index); \
  template Magnitude load<T>(GraphBuilder&, const Source<T>&, const Region<T>&, Part::Kind, Index);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::algorithms
