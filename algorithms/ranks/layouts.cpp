// Distributed matrices from and to the program's own arrays. Each rank's array is a matrix that this rank
// holds and the others only reserve, so that ordinary tasks move the entries.
#include <eigentile/detail/distributed.hpp>

#include "algorithms/calls/arrays.hpp"
#include "algorithms/graph/source.hpp"
#include "algorithms/ranks/calls.hpp"
#include "codelets/elementwise/block_cyclic.hpp"
#include "runtime/executors/start.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile::detail {

using namespace algorithms;
using codelets::CyclicIndices;
using runtime::Round;

namespace {

std::string text_of(const char* call, const Layout& layout) {
  return std::string(call) + " for " + shape_text(layout.rows, layout.cols) + " entries of " +
         std::to_string(layout.element_size) + " bytes in tiles of " +
         shape_text(layout.tiling.rows, layout.tiling.cols);
}

std::string text_of(const BlockCyclic& layout) {
  return " with " + shape_text(layout.rows, layout.cols) + " in blocks of " +
         shape_text(layout.block.rows, layout.block.cols) + " from (" + std::to_string(layout.first.rows) +
         ", " + std::to_string(layout.first.cols) + ") on a grid of " +
         shape_text(layout.grid.rows, layout.grid.cols);
}

/// Columns of tiles are dealt in turn, or rows of them if there are too few.
Block make_named(Round& round, Layout layout) {
  const Index ranks = round.ranks()->size();
  Tiling& tiling = layout.tiling;
  if (tiling.rows == 0 && tiling.cols == 0) {
    const bool is_tall = layout.rows / (4 * ranks) >= layout.cols;
    tiling = is_tall ? Tiling{std::clamp<Index>(kernels::ceil_div(layout.rows, ranks), 1, 4096), 0}
                     : Tiling{0, layout.cols >= 1024 * ranks ? 256 : 64};
  }
  Block matrix = runtime::make_distributed(round.ranks(), layout);
  const Tiling tile = layout_of(*matrix.storage).tiling;
  redistribute(matrix,
               tile.cols < layout.cols ? Distribution{.cols = tile.cols} : Distribution{.rows = tile.rows});
  round.name(matrix);
  return matrix;
}

/// One rank's array.
template <class T>
struct LocalPart {
  CyclicIndices rows;
  CyclicIndices cols;
  Source<T> entries;
};

/// The tasks of one conversion, which need no GPU and run with any budget.
template <class T>
class Conversion {
 public:
  /// `local` is column-major or its transpose.
  Conversion(Round& round, const Array& local, const BlockCyclic& layout) : round_(round) {
    check(local, layout);
    const Call call(round, execution_);
    const bool transposed = !is_column_major(local);
    round.offer({layout.place.rows, layout.place.cols, transposed ? 1 : 0, local.conjugated ? 1 : 0});
    graph_ = runtime::start_unknown_work("convert", call);
    std::set<std::pair<Index, Index>> places;
    for (int rank = 0; rank < round.ranks()->size(); ++rank) {
      const std::vector<Index>& offer = round.offer_of(rank);
      if (offer[0] < 0 || offer[1] < 0) continue;
      if (!places.emplace(offer[0], offer[1]).second)
        throw InvalidArgument("two ranks have one place in the process grid");
      add_part(rank, layout, {offer[0], offer[1]}, {offer[2] != 0, offer[3] != 0},
               transposed ? algorithms::transposed(local) : local);
    }
    if (std::ssize(places) != layout.grid.rows * layout.grid.cols)
      throw InvalidArgument("a place in the process grid has no rank");
  }

  void insert(const TiledMatrix<T>& a) {
    for_parts(a.rows(), a.cols(), a.tiling(),
              [&](Range rows, Range cols, codelets::CyclicPart where, const Source<T>& part) {
                submit<codelets::InsertCyclicPart<T>>(where, part.stored, part.orientation,
                                                      a.block(rows, cols));
              });
  }

  /// Each piece is picked out where its tile is, so that no entry travels twice.
  void extract(const Source<T>& a) {
    const Block& stored = a.stored.untyped();
    Tiling tiling = layout_of(*stored.storage).tiling;
    if (a.orientation.transposed) std::swap(tiling.rows, tiling.cols);
    for_parts(a.rows(), a.cols(), tiling,
              [&](Range rows, Range cols, codelets::CyclicPart where, const Source<T>& part) {
                const Source<T> block = a.block(rows, cols);
                const Region<T> piece(
                    runtime::make_distributed(round_.ranks(), {part.rows(), part.cols(), sizeof(T), {}, {}}));
                redistribute(piece.untyped(),
                             {.first_owner = stored.storage->owner_of(block.stored.untyped())});
                submit<codelets::ExtractCyclicPart<T>>(where, block.stored, block.orientation, piece);
                submit<codelets::InsertCyclicPart<T>>(codelets::CyclicPart{{whole}, {whole}}, piece,
                                                      part.orientation, part.stored);
              });
  }

 private:
  static CyclicIndices indices(Index block, Index processes, Index first, Index place) {
    return {block, processes, (place - first + processes) % processes};
  }
  static std::pair<CyclicIndices, CyclicIndices> indices_at(const BlockCyclic& layout, Tiling place) {
    return {indices(layout.block.rows, layout.grid.rows, layout.first.rows, place.rows),
            indices(layout.block.cols, layout.grid.cols, layout.first.cols, place.cols)};
  }

  static void check(const Array& local, const BlockCyclic& layout) {
    const auto is_in_grid = [&](Tiling place) {
      return place.rows < layout.grid.rows && place.cols < layout.grid.cols;
    };
    if (std::min({layout.rows, layout.cols, layout.block.rows - 1, layout.block.cols - 1, layout.first.rows,
                  layout.first.cols}) < 0 ||
        !is_in_grid(layout.first) || !is_in_grid(layout.place))
      throw InvalidArgument("there is no block-cyclic layout" + text_of(layout));
    if (layout.place.rows < 0 || layout.place.cols < 0) return;
    const auto [rows, cols] = indices_at(layout, layout.place);
    const Extents needed{rows.count_below(layout.rows), cols.count_below(layout.cols)};
    if (needed.rows == 0 || needed.cols == 0) return;
    check_array(local);
    if (local.device.is_gpu() || !(is_column_major(local) || is_column_major(algorithms::transposed(local))))
      throw InvalidArgument("a rank's array must be on the host, with contiguous rows or columns");
    if (local.rows < needed.rows || local.cols < needed.cols) {
      throw InvalidArgument("this rank's part is " + shape_text(needed.rows, needed.cols) +
                            ", but its array is " + shape_text(local.rows, local.cols));
    }
  }

  void add_part(int rank, const BlockCyclic& layout, Tiling place, codelets::Orientation orientation,
                const Array& own) {
    const auto [rows, cols] = indices_at(layout, place);
    Layout stored{rows.count_below(layout.rows), cols.count_below(layout.cols), sizeof(T), {0, 64}, {}};
    if (stored.rows == 0 || stored.cols == 0) return;
    if (orientation.transposed) std::swap(stored.rows, stored.cols);
    const Block block = rank == round_.ranks()->rank()
                            ? runtime::wrap_distributed(round_.ranks(), stored, {own.owner, own.data},
                                                        own.cols > 1 ? own.col_stride : own.rows)
                            : runtime::make_distributed(round_.ranks(), stored);
    redistribute(block, {.first_owner = rank});
    runtime::directory_of(block)->hand_to(rank, runtime::Area::of(block));
    parts_.push_back({rows, cols, {Region<T>(block), orientation}});
  }

  void for_parts(Index height, Index width, Tiling tiling, const auto& visit) const {
    for (const Range cols : split(width, tiling.cols)) {
      for (const Range rows : split(height, tiling.rows)) {
        for (const LocalPart<T>& local : parts_) {
          const Source<T> part = local.entries.block(local.rows.own_of(rows), local.cols.own_of(cols));
          if (!part.stored.empty()) visit(rows, cols, {local.rows, local.cols, rows.begin, cols.begin}, part);
        }
      }
    }
  }

  template <class Codelet>
  void submit(const auto&... arguments) {
    auto body = std::make_unique<CodeletTask<Codelet>>(arguments...);
    graph_->wait_for_room();
    if (graph_->executor().takes(*graph_, *body)) graph_->submit_transfer(std::move(body), nullptr);
  }

  Round& round_;
  const Execution execution_{.stay_on_host = true};
  std::shared_ptr<runtime::Graph> graph_;
  std::vector<LocalPart<T>> parts_;
};

void require_rank(const RanksPtr& ranks, int rank) {
  if (rank < 0 || rank >= ranks->size()) throw InvalidArgument("there is no rank " + std::to_string(rank));
}

BlockCyclic all_on(int root, const RanksPtr& ranks, Index rows, Index cols) {
  const Index place = ranks->rank() == root ? 0 : -1;
  return {rows, cols, {std::max<Index>(rows, 1), std::max<Index>(cols, 1)}, {1, 1}, {}, {place, place}};
}

RanksPtr ranks_over(const Array& a) {
  RanksPtr ranks = ranks_of({&a, 1});
  if (!ranks) throw InvalidArgument("the matrix is not distributed");
  return ranks;
}

void extract(Round& round, const Array& a, const Array& local, const BlockCyclic& layout) {
  if (a.rows != layout.rows || a.cols != layout.cols || a.type != local.type || local.conjugated)
    throw InvalidArgument("the layout or its array has not the size and the type of the " +
                          shape_text(a.rows, a.cols) + " matrix");
  with_scalar(a.type, [&]<class T>() {
    Conversion<T>(round, local, layout).extract(Source<T>{Region<T>(a.tiled)}.adjoint(a.conjugated));
  });
}

}  // namespace

int rank_in(const RanksPtr& ranks) { return ranks->rank(); }
int size_of(const RanksPtr& ranks) { return ranks->size(); }
std::size_t bytes_sent_by(const RanksPtr& ranks) { return ranks->bytes_sent; }

Block make_distributed(const RanksPtr& ranks, Layout layout) {
  Block matrix;
  runtime::collectively(ranks, text_of("DistributedMatrix", layout), [&](Round& round) {
    matrix = make_named(round, layout);
    round.begin();
  });
  return matrix;
}

Block make_like(const Array& like, Tiling tiling) {
  const Layout layout{like.rows, like.cols, bytes_of(like.type), tiling, like.device};
  const RanksPtr ranks = ranks_of({&like, 1});
  return ranks ? detail::make_distributed(ranks, layout) : make_storage(layout);
}

Block from_block_cyclic(const RanksPtr& ranks, const Array& local, const BlockCyclic& layout, Tiling tiling) {
  const Layout wanted{layout.rows, layout.cols, bytes_of(local.type), tiling, {}};
  Block matrix;
  const std::string description = text_of("from_block_cyclic", wanted) + text_of(layout) + ", of type " +
                                  std::to_string(static_cast<int>(local.type));
  runtime::collectively(ranks, description, [&](Round& round) {
    matrix = make_named(round, wanted);
    with_scalar(local.type,
                [&]<class T>() { Conversion<T>(round, local, layout).insert(TiledMatrix<T>(matrix)); });
  });
  return matrix;
}

void to_block_cyclic(const Array& a, const Array& local, const BlockCyclic& layout) {
  runtime::collectively(ranks_over(a), description_of({"to_block_cyclic"}, {&a, 1}, {}) + text_of(layout),
                        [&](Round& round) { extract(round, a, local, layout); });
}

std::pair<Type, Block> scatter(const RanksPtr& ranks, Array whole, int root, Tiling tiling,
                               bool take_its_type) {
  runtime::collectively(ranks, "scatter from rank " + std::to_string(root), [&](Round& round) {
    require_rank(ranks, root);
    round.offer({whole.rows, whole.cols, static_cast<Index>(whole.type)});
    round.begin();
    const std::vector<Index>& roots = round.offer_of(root);
    if (ranks->rank() != root)
      whole = packed(take_its_type ? static_cast<Type>(roots[2]) : whole.type, roots[0], roots[1], {});
  });
  return {whole.type, from_block_cyclic(ranks, whole, all_on(root, ranks, whole.rows, whole.cols), tiling)};
}

Array gather(const Array& a, int root) {
  const RanksPtr ranks = ranks_over(a);
  Array whole = ranks->rank() == root ? packed(a.type, a.rows, a.cols, {}) : packed(a.type, 0, 0, {});
  runtime::collectively(ranks, description_of({"gather"}, {&a, 1}, {}) + " to rank " + std::to_string(root),
                        [&](Round& round) {
                          require_rank(ranks, root);
                          whole.owner = allocate({}, whole.rows, whole.cols, bytes_of(a.type));
                          whole.data = whole.owner.get();
                          extract(round, a, whole, all_on(root, ranks, a.rows, a.cols));
                        });
  return whole;
}

}  // namespace eigentile::detail
