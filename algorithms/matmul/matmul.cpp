// Every product, single or broadcast, becomes a nest of loops whose result is one packed matrix. A task takes
// a tile of that matrix and a stretch of the inner loop, and reads the factors where they lie.
#include "algorithms/matmul/matmul.hpp"

#include <fmt/format.h>

#include "algorithms/calls/outputs.hpp"
#include "algorithms/graph/source.hpp"
#include "algorithms/matmul/factor.hpp"
#include "codelets/product/add_terms.hpp"

namespace eigentile::algorithms {
namespace {

using Dimensions = std::vector<Index>;

Dimensions dimensions_of(const Array& array) { return with_matrix(array.shape(), array.rows, array.cols); }

InvalidArgument mismatch(const std::string& need, const Array& a, const Array& b) {
  return InvalidArgument("matmul needs " + need + ", but a is " + shape_text(dimensions_of(a)) +
                         " and b is " + shape_text(dimensions_of(b)));
}

void check_factors(Factors factors) {
  for (const Array& factor : factors) check_array(factor);
  if (factors[0].device != factors[1].device)
    throw InvalidArgument("matmul needs a and b on the same device");
  if (factors[0].type != factors[1].type) throw InvalidArgument("matmul needs a and b of one type");
}

/// Returns what `action` does, and adds the result's size to its OutOfMemory.
auto naming_the_result(const Array& result, const auto& action) {
  try {
    return action();
  } catch (const OutOfMemory& error) {
    const Dimensions shape = dimensions_of(result);
    double gibibytes = static_cast<double>(bytes_of(result.type)) / (1 << 30);
    for (const Index extent : shape) gibibytes *= static_cast<double>(extent);
    throw OutOfMemory(
        fmt::format("matmul: the {} result needs {:g} GiB: {}", shape_text(shape), gibibytes, error.what()));
  }
}

Contraction loops_of(const Array& a, const Array& b) {
  const auto loop = [](Index extent, Index in_a, Index in_b) {
    return extent == 1 ? Loop{} : Loop{extent, in_a, in_b};
  };
  return {loop(a.rows, a.row_stride, 0),
          loop(a.cols, a.col_stride, b.row_stride),
          {loop(b.cols, 0, b.col_stride)}};
}

template <class T>
constexpr ElementType element_type{sizeof(T), is_complex<T>};

template <class T>
void submit_piece(GraphBuilder& graph, const Piece& piece, const Factor<T>& a, const Factor<T>& b,
                  const Region<T>& c, bool accumulate) {
  const auto [a_block, in_a] = a.part(piece.loops, &Loop::a, piece.a);
  const auto [b_block, in_b] = b.part(piece.loops, &Loop::b, piece.b);
  accumulate ? graph.submit<codelets::Multiply<T, InOut>>(piece.loops, a_block, in_a, b_block, in_b, c)
             : graph.submit<codelets::Multiply<T, Out>>(piece.loops, a_block, in_a, b_block, in_b, c);
}

template <class T>
void submit_tiles(GraphBuilder& graph, const MatmulPlan& plan, const Contraction& loops, const Factor<T>& a,
                  const Factor<T>& b, const Region<T>& c) {
  const Region<T> sums = plan.partial_sums > 1
                             ? graph.workspace<T>(c.rows(), plan.partial_sums * c.cols(), {0, c.cols()},
                                                  Distribution{plan.tile.rows, c.cols()})
                             : c;
  graph.stage("multiply");
  for (const Range pass : split(loops.inner.extent, plan.pass)) {
    for (const Range cols : split(c.cols(), plan.tile.cols)) {
      for (const Range rows : split(c.rows(), plan.tile.rows)) {
        for (const Range inner : split(pass, plan.depth)) {
          const Index turn = inner.begin / plan.depth;
          const Index first_col = turn % plan.partial_sums * c.cols();
          for (const Piece& piece : pieces_of(loops, rows, cols, inner)) {
            submit_piece(graph, piece, a, b, sums.block(rows, shifted(piece.columns, first_col)),
                         turn >= plan.partial_sums);
          }
        }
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

/// `result` is the column-major matrix of the loops' rows and columns. `prepare` runs before anything reads
/// the factors.
template <class T>
detail::Block contract(GraphBuilder& graph, const Call& call, Contraction loops, Factor<T>& a, Factor<T>& b,
                       const Array& result, const std::function<void()>& prepare = {}) {
  const MatmulPlan plan = make_plan(loops, element_type<T>, graph.placement(), call.execution().tiling);
  const Distribution owners =
      plan.partial_sums > 1 ? Distribution{} : Distribution{plan.tile.rows, plan.tile.cols};
  const TiledMatrix<T> c(graph.result(result, plan.tile, plan.distribution.value_or(owners)));
  if (!c.empty() && loops.inner.extent == 0) {
    fill_with_zeros(graph, c);
  } else if (!c.empty()) {
    if (prepare) prepare();
    a.open(graph, loops, &Loop::a, plan);
    b.open(graph, loops, &Loop::b, plan);
    submit_tiles(graph, plan, loops, a, b, c);
  }
  return c.untyped();
}

/// For factors with no axes, and a column-major result. The caller must wait for it, or hand it on as a
/// future.
template <class T>
detail::Block multiply_matrices(const Call& call, const Array& a, const Array& b, const Array& c) {
  const Contraction loops = loops_of(a, b);
  Factor<T> left(a);
  Factor<T> right(b);
  GraphBuilder graph("matmul", call, workload_of(loops, element_type<T>, location_of(a), location_of(b)));
  return contract(graph, call, loops, left, right, c);
}

/// The same for a packed result, whose members join into as few products as can be.
template <class T>
detail::Block multiply_batches(const Call& call, const Array& a, const Array& b, const Array& c) {
  Contraction loops = loops_of(a, b);
  const std::vector<Loop> batch_loops = *broadcast(a.axes, b.axes);
  loops.columns.insert(loops.columns.end(), batch_loops.rbegin(), batch_loops.rend());
  if (c.empty() || member_count(c) == 0) loops = {.rows = {0}, .inner = {}, .columns = {}};
  Factor<T> left(a);
  Factor<T> right(b);
  if (starts_in_b(loops)) {
    loops = with_factors_swapped(loops);
    std::swap(left, right);
  }
  const Packing packing = choose_packing(loops, element_type<T>);
  const std::vector<Axis> left_axes = packing.a ? repack(loops, &Loop::a) : std::vector<Axis>{};
  const std::vector<Axis> right_axes = packing.b ? repack(loops, &Loop::b) : std::vector<Axis>{};
  loops = folded(loops);

  Array all = packed(c.type, loops.rows.extent, loops.column_count(), c.device);
  all.data = c.data;
  GraphBuilder graph("matmul", call, workload_of(loops, element_type<T>, {left.start()}, {right.start()}));
  return contract(graph, call, loops, left, right, all, [&] {
    if (packing.a) left.pack(graph, left_axes);
    if (packing.b) right.pack(graph, right_axes);
  });
}

bool is_one_column_major_matrix(const Array& c) { return member_count(c) == 1 && is_column_major(c); }

bool can_be_written(const Array& c) {
  return is_packed(c) || is_packed(transposed(c)) || is_one_column_major_matrix(c) ||
         is_one_column_major_matrix(transposed(c));
}

}  // namespace

Array layout_of_product(const Array& a, const Array& b, bool row_major) {
  if (a.cols != b.rows) throw mismatch("as many columns in a as rows in b", a, b);
  const auto batch_loops = broadcast(a.axes, b.axes);
  if (!batch_loops) throw mismatch("batch dimensions that are equal or 1", a, b);
  Array layout{.type = a.type, .rows = a.rows, .cols = b.cols};
  for (const Loop& loop : *batch_loops) layout.axes.push_back({loop.extent});
  return naming_the_result(layout, [&] {
    return row_major ? transposed(packed(a.type, b.cols, a.rows, a.device, layout.shape()))
                     : packed(a.type, a.rows, b.cols, a.device, layout.shape());
  });
}

Array multiply(Factors factors, bool row_major, const Execution& execution, runtime::Completion completion,
               const detail::Provider& provider) {
  check_factors(factors);
  const Array wanted = layout_of_product(factors[0], factors[1], row_major);
  const Call call(wanted.device, execution, completion);
  const bool is_tiled = factors[0].is_tiled() || factors[1].is_tiled();
  Outputs outputs("matmul", call, factors, provider);
  Array c = naming_the_result(wanted, [&] {
    return outputs.add(0, wanted, wanted.rows, is_tiled ? is_one_column_major_matrix : can_be_written);
  });

  // A row-major result is the column-major product of the transposes.
  const bool transposes = !is_tiled && ((row_major && is_packed(transposed(c))) ||
                                        !(is_packed(c) || is_one_column_major_matrix(c)));
  const Array a = transposes ? transposed(factors[1]) : factors[0];
  const Array b = transposes ? transposed(factors[0]) : factors[1];
  if (transposes) c = transposed(std::move(c));
  const bool as_batches = (row_major || !c.axes.empty()) && is_packed(c);
  const detail::Block product = with_scalar(c.type, [&]<class T>() {
    return as_batches ? multiply_batches<T>(call, a, b, c) : multiply_matrices<T>(call, a, b, c);
  });
  detail::fetch(*product.storage);
  return std::move(outputs.deliver()[0]);
}

detail::Block start_product(Factors factors, const Call& call) {
  check_factors(factors);
  const Array wanted = layout_of_product(factors[0], factors[1], false);
  const Array c =
      call.round != nullptr ? wanted : naming_the_result(wanted, [&] { return new_result(call, wanted); });
  return with_scalar(c.type,
                     [&]<class T>() { return multiply_matrices<T>(call, factors[0], factors[1], c); });
}

}  // namespace eigentile::algorithms
