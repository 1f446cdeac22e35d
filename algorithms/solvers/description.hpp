// What a solver says of itself. The calls for one matrix, a batch and a list, in every language, are generic
// over this.
#pragma once

#include <eigentile/detail/routine.hpp>

#include "algorithms/batch/chunk.hpp"
#include "algorithms/graph/source.hpp"
#include "codelets/batch/work.hpp"

namespace eigentile::algorithms {

using detail::Options;
using detail::Rank;

/// One of a member's results.
struct ResultShape {
  detail::Type type;
  Index rows;
  Index cols;
  Rank rank;
  /// A caller may leave out the rows beyond these, which are zeros.
  Index nonzero_rows = rows;

  template <class T>
  static ResultShape scalar() {
    return {detail::type_of<T>, 1, 1, Rank::scalar};
  }
  template <class T>
  static ResultShape vector(Index length) {
    return {detail::type_of<T>, length, 1, Rank::vector};
  }
  /// One that is not `wanted` has no entries.
  template <class T>
  static ResultShape matrix(Index rows, Index cols, bool wanted = true) {
    return {detail::type_of<T>, rows, cols, wanted ? Rank::matrix : Rank::absent};
  }
};

/// One member's results and cost. It has `tiled`, `in_chunk` or both.
struct Problem {
  std::vector<ResultShape> results;
  /// For the planner of the tiled algorithm.
  std::optional<Shape> tiled{};
  /// What the batch kernel needs for it.
  std::optional<codelets::batch::Work> in_chunk{};
  /// The batch kernel does more for its accuracy, so a lone matrix takes it unless a tiling is given.
  bool prefers_chunk = false;
  /// Several members may share one graph of the tiled algorithm.
  bool allows_lockstep = true;
};

/// A member's inputs and results, which its tiled algorithm opens.
class Arguments {
 public:
  Arguments(GraphBuilder& graph, std::span<const Array> inputs, std::span<const Array> results)
      : graph_(graph), inputs_(inputs), results_(results), opened_(results.size()) {}

  template <class T>
  Source<T> input(std::size_t number) const {
    return open<T>(graph_, inputs_[number]);
  }
  /// Each result is to be opened once.
  template <class T>
  Region<T> result(std::size_t number, Tiling tiling = {}) {
    return Region<T>(opened_[number] = graph_.result(results_[number], tiling));
  }
  std::vector<detail::Block> take_results() { return std::move(opened_); }

 private:
  GraphBuilder& graph_;
  std::span<const Array> inputs_;
  std::span<const Array> results_;
  std::vector<detail::Block> opened_;
};

class Solver {
 public:
  /// `name` is for reports and messages.
  Solver(const char* name, const Options& options) : name(name), options(options) {}
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Reads only the rows and columns. Throws InvalidArgument for shapes or options that do not fit.
  virtual Problem describe(std::span<const Array> inputs) const = 0;
  /// For a problem that has `tiled`.
  virtual void solve_tiled(GraphBuilder& /*graph*/, Arguments& /*arguments*/) const {}
  /// For one that has `in_chunk`.
  virtual void solve_chunk(GraphBuilder& /*graph*/, const batch::Chunk& /*chunk*/) const {}
  /// Ends the message that begins with the member at fault.
  virtual const char* lack_of_definiteness() const { return " is not positive definite"; }

  const char* const name;
  const Options options;
};

template <template <class> class Typed>
std::unique_ptr<Solver> make_typed(detail::Type type, const Options& options) {
  return with_scalar(
      type, [&]<class T>() -> std::unique_ptr<Solver> { return std::make_unique<Typed<T>>(options); });
}

}  // namespace eigentile::algorithms
