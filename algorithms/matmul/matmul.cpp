// Every product, single or broadcast, becomes a nest of loops whose result is one packed matrix. A task takes
// a tile of that matrix and a stretch of the inner loop, and reads the factors where they lie.
#include <eigentile/matmul.hpp>
#include <iomanip>
#include <sstream>

#include "algorithms/graph/source.hpp"
#include "algorithms/matmul/factor.hpp"
#include "codelets/product/add_terms.hpp"
#include "runtime/data/storage.hpp"

namespace eigentile::detail {

using namespace algorithms;

namespace {

using Dimensions = std::vector<Index>;

InvalidArgument mismatch(const std::string& need, const Dimensions& a, const Dimensions& b) {
  return InvalidArgument("matmul needs " + need + ", but a is " + shape_text(a) + " and b is " +
                         shape_text(b));
}

void check_factors(const Dimensions& a, Device a_device, const Dimensions& b, Device b_device) {
  if (a.back() != b[b.size() - 2]) throw mismatch("as many columns in a as rows in b", a, b);
  if (a_device != b_device) throw InvalidArgument("matmul needs a and b on the same device");
}

template <class T>
Dimensions checked_shape(const BatchView<const T>& batch) {
  Dimensions shape = with_matrix(batch.shape(), batch.first.rows, batch.first.cols);
  check_array(shape, batch.first.data, sizeof(T), batch.first.device);
  return shape;
}

/// Returns what `action` does, and adds the result's size to its OutOfMemory.
auto naming_the_result(const Dimensions& shape, std::size_t element_size, const auto& action) {
  try {
    return action();
  } catch (const OutOfMemory& error) {
    double gibibytes = static_cast<double>(element_size) / (1 << 30);
    for (const Index extent : shape) gibibytes *= static_cast<double>(extent);
    std::ostringstream message;
    message << "matmul: the " << shape_text(shape) << " result needs " << std::setprecision(6) << gibibytes
            << " GiB: " << error.what();
    throw OutOfMemory(message.str());
  }
}

template <class T>
Contraction loops_of(const View<const T>& a, const View<const T>& b) {
  const auto loop = [](Index extent, Index in_a, Index in_b) {
    return extent == 1 ? Loop{} : Loop{extent, in_a, in_b};
  };
  return {loop(a.rows, a.row_stride, 0),
          loop(a.cols, a.col_stride, b.row_stride),
          {loop(b.cols, 0, b.col_stride)}};
}

template <class T>
constexpr ElementType type_of{sizeof(T), is_complex<T>};

template <class T>
void submit_piece(GraphBuilder& graph, const Piece& piece, const Factor<T>& a, const Factor<T>& b,
                  const Region<T>& c, bool accumulate) {
  const auto [a_block, in_a] = a.part(piece.loops, &Loop::a, piece.a);
  const auto [b_block, in_b] = b.part(piece.loops, &Loop::b, piece.b);
  accumulate ? graph.submit<codelets::Multiply<T, InOut>>(piece.loops, a_block, in_a, b_block, in_b, c)
             : graph.submit<codelets::Multiply<T, Out>>(piece.loops, a_block, in_a, b_block, in_b, c);
}

template <class T>
void multiply(GraphBuilder& graph, const MatmulPlan& plan, const Contraction& loops, const Factor<T>& a,
              const Factor<T>& b, const Region<T>& c) {
  const Region<T> sums =
      plan.partial_sums > 1 ? graph.workspace<T>(c.rows(), plan.partial_sums * c.cols(), {0, c.cols()}) : c;
  distribute(sums.untyped(), {plan.tile.rows, plan.partial_sums > 1 ? c.cols() : plan.tile.cols});
  graph.stage("multiply");
  for (const Range cols : split(c.cols(), plan.tile.cols)) {
    for (const Range rows : split(c.rows(), plan.tile.rows)) {
      for (Index turn = 0; const Range inner : split(loops.inner.extent, plan.depth)) {
        const Index first_col = turn % plan.partial_sums * c.cols();
        for (const Piece& piece : pieces_of(loops, rows, cols, inner)) {
          submit_piece(graph, piece, a, b, sums.block(rows, shifted(piece.columns, first_col)),
                       turn >= plan.partial_sums);
        }
        ++turn;
      }
    }
  }
  if (plan.partial_sums == 1) return;
  graph.stage("sum");
  graph.submit<codelets::AddTerms<T>>(sums, c);
}

template <class T>
void fill_with_zeros(GraphBuilder& graph, const TiledMatrix<T>& c) {
  for (Index j = 0; j < c.col_tiles(); ++j) {
    for (Index i = 0; i < c.row_tiles(); ++i) graph.submit<codelets::Fill<T>>(c.tile(i, j), T{}, Index{0});
  }
}

/// `prepare` runs once the result has its memory, and before anything reads the factors.
template <class T>
TiledMatrix<T> contract(GraphBuilder& graph, Contraction loops, Factor<T>& a, Factor<T>& b,
                        const Dimensions& shape, const Execution& execution,
                        const std::function<void()>& prepare = {}) {
  const MatmulPlan plan = make_plan(loops, type_of<T>, graph.placement(), execution.tiling);
  const TiledMatrix<T> c = naming_the_result(
      shape, sizeof(T), [&] { return graph.result<T>(loops.rows.extent, loops.column_count(), plan.tile); });
  if (c.empty()) return c;
  if (loops.inner.extent == 0) {
    fill_with_zeros(graph, c);
    return c;
  }
  if (prepare) prepare();
  a.open(graph, loops, &Loop::a, plan);
  b.open(graph, loops, &Loop::b, plan);
  multiply(graph, plan, loops, a, b, c);
  return c;
}

/// A tiled matrix has the strides of a packed one.
template <class T>
View<const T> layout_of(const Input<T>& input) {
  const auto* tiled = std::get_if<TiledMatrix<T>>(&input.matrix);
  return tiled != nullptr ? column_major<const T>(nullptr, tiled->rows(), tiled->cols())
                          : std::get<View<const T>>(input.matrix);
}

template <class T>
Factor<T> factor_of(const Input<T>& input) {
  return std::visit([](const auto& matrix) { return Factor<T>(matrix); }, input.matrix);
}

}  // namespace

template <Scalar T>
TiledMatrix<T> matmul(const Input<T>& a, const Input<T>& b, const Execution& execution) {
  const InputInfo left = describe(a);
  const InputInfo right = describe(b);
  check_factors({left.rows, left.cols}, left.device, {right.rows, right.cols}, right.device);
  const Contraction loops = loops_of(layout_of(a), layout_of(b));
  Factor<T> a_factor = factor_of(a);
  Factor<T> b_factor = factor_of(b);
  GraphBuilder graph("matmul", left.device, workload_of(loops, type_of<T>, left.location, right.location),
                     execution);
  return contract(graph, loops, a_factor, b_factor, {left.rows, right.cols}, execution);
}

template <Scalar T>
Batch<T> matmul(const BatchView<const T>& a, const BatchView<const T>& b, const Execution& execution) {
  const Dimensions a_shape = checked_shape(a);
  const Dimensions b_shape = checked_shape(b);
  check_factors(a_shape, a.first.device, b_shape, b.first.device);
  const auto batch_loops = broadcast(a.axes, b.axes);
  if (!batch_loops) throw mismatch("batch dimensions that are equal or 1", a_shape, b_shape);
  Dimensions batch;
  for (const Loop& loop : *batch_loops) batch.push_back(loop.extent);
  const Dimensions shape = with_matrix(batch, a.first.rows, b.first.cols);
  const Index entries = naming_the_result(shape, sizeof(T), [&] { return checked_product(shape); });

  // In C's order, the result is the column-major product of the transposes.
  Contraction loops = loops_of(b.first.transposed(), a.first.transposed());
  loops.columns.insert(loops.columns.end(), batch_loops->rbegin(), batch_loops->rend());
  for (Loop& loop : std::span(loops.columns).subspan(1)) std::swap(loop.a, loop.b);
  if (entries == 0) loops = {.rows = {0}, .inner = {}, .columns = {}};
  Factor<T> left(b.first);
  Factor<T> right(a.first);
  if (starts_in_b(loops)) {
    loops = with_factors_swapped(loops);
    std::swap(left, right);
  }
  const Packing packing = choose_packing(loops, type_of<T>);
  const std::vector<Axis> left_axes = packing.a ? repack(loops, &Loop::a) : std::vector<Axis>{};
  const std::vector<Axis> right_axes = packing.b ? repack(loops, &Loop::b) : std::vector<Axis>{};
  loops = folded(loops);

  const TiledMatrix<T> c = [&] {
    GraphBuilder graph("matmul", a.first.device,
                       workload_of(loops, type_of<T>, {left.start()}, {right.start()}), execution);
    return contract(graph, loops, left, right, shape, execution, [&] {
      if (packing.a) left.pack(graph, left_axes);
      if (packing.b) right.pack(graph, right_axes);
    });
  }();
  return Batch<T>(c.get(), batch, b.first.cols, a.first.rows).transposed();
}

#define INSTANTIATE(T)                                                                   \
  template TiledMatrix<T> matmul<T>(const Input<T>&, const Input<T>&, const Execution&); \
  template Batch<T> matmul<T>(const BatchView<const T>&, const BatchView<const T>&, const Execution&);
EIGENTILE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace eigentile::detail
