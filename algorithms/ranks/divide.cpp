// A batch or a list that every rank has, divided among them by cost. Each solves its share as any list, and
// the results travel as one distributed column of words, of which each rank holds a stretch.
#include <numeric>

#include "algorithms/ranks/calls.hpp"
#include "runtime/executors/start.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile::algorithms {
namespace {

using Members = std::span<const std::vector<Array>>;
using detail::Routine;
using Word = std::uint32_t;

/// The longest first, each to the rank with the least work so far.
std::vector<std::vector<Index>> shares_of(std::span<const Problem> problems, int ranks) {
  std::vector<double> costs;
  for (const Problem& problem : problems)
    costs.push_back(
        (problem.tiled ? workload_of(*problem.tiled).cost : chunk_cost(*problem.in_chunk, 1)).flops);
  std::vector<Index> order(problems.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index k) { return costs[k]; });
  std::vector<double> loads(ranks);
  std::vector<std::vector<Index>> shares(ranks);
  for (const Index k : order) {
    const auto least = std::ranges::min_element(loads);
    *least += costs[k];
    shares[least - loads.begin()].push_back(k);
  }
  return shares;
}

/// All members' results and statuses, on the host of every rank.
class SharedResults {
 public:
  SharedResults(const Routine& routine, Members members, const Execution& execution,
                const std::string& description)
      : offsets_(members.size()) {
    runtime::collectively(execution.ranks, description, [&](runtime::Round& round) {
      solver = solver_for(routine, members[0].size(), members[0][0].type);
      for (const std::vector<Array>& inputs : members)
        problems.push_back(checked_problem(*solver, inputs, members[0][0]));
      const auto shares = shares_of(problems, execution.ranks->size());
      const std::vector<Range> stretches = lay_out(shares);
      solve(routine, members, shares[execution.ranks->rank()], execution);
      exchange(round, stretches, execution);
    });
  }

  Statuses statuses() const {
    Statuses all;
    for (const Index offset : offsets_) all.push_back(static_cast<Status>(words_[offset]));
    return all;
  }

  /// To packed arrays on any device.
  void deliver(Index member, std::span<const Array> results, Stream stream) const {
    for_results(member, results, [&](Word* shared, const Array& result) {
      detail::copy_bytes(result.data, result.device, shared, Device::host(), member_bytes(result), stream);
    });
  }

  std::unique_ptr<Solver> solver;
  std::vector<Problem> problems;

 private:
  static Index words_of(const Array& result) {
    return static_cast<Index>(member_bytes(result) / sizeof(Word));
  }

  void for_results(Index member, std::span<const Array> results, const auto& visit) const {
    Word* next = words_.data() + offsets_[member] + 1;
    for (const Array& result : results) visit(std::exchange(next, next + words_of(result)), result);
  }

  /// Each stretch begins a tile. A member is its status, and then its results.
  std::vector<Range> lay_out(std::span<const std::vector<Index>> shares) {
    std::vector<Index> sizes;
    for (const Problem& problem : problems) {
      sizes.push_back(1);
      for (const ResultShape& result : problem.results) sizes.back() += words_of(layout_of(result, {}, {}));
    }
    tile_ = std::max<Index>(std::reduce(sizes.begin(), sizes.end()) / (16 * std::ssize(shares)), 1);
    std::vector<Range> stretches;
    Index end = 0;
    for (const std::vector<Index>& share : shares) {
      const Index begin = end = kernels::ceil_div(end, tile_) * tile_;
      for (const Index k : share) offsets_[k] = std::exchange(end, end + sizes[k]);
      stretches.push_back({begin, end});
    }
    words_ = Matrix<Word>(end, 1);
    for (std::size_t rank = 1; rank < shares.size(); ++rank)
      std::fill(words_.begin() + stretches[rank - 1].end, words_.begin() + stretches[rank].begin, 0);
    return stretches;
  }

  void solve(Routine routine, Members members, std::span<const Index> share, Execution alone) {
    alone.ranks = nullptr;
    routine.with_statuses = false;
    std::vector<std::vector<Array>> own;
    for (const Index k : share) own.push_back(members[k]);
    Statuses found;
    for (const auto& [numbers, results] : detail::solve_list(routine, own, alone, &found).groups) {
      for (Index k = 0; k < std::ssize(numbers); ++k) {
        const Index member = share[numbers[k]];
        words_[offsets_[member]] = static_cast<Word>(found[numbers[k]]);
        for_results(member, results, [&](Word* shared, const Array& result) {
          detail::copy_bytes(shared, Device::host(), result.member(k).data, result.device,
                             member_bytes(result), alone.stream);
        });
      }
    }
  }

  void exchange(runtime::Round& round, std::span<const Range> stretches, const Execution& execution) const {
    const Index length = words_.rows();
    const detail::Block column = runtime::wrap_distributed(
        execution.ranks, {length, 1, sizeof(Word), {tile_, 1}, {}}, words_.buffer(), length);
    for (int rank = 0; rank < std::ssize(stretches); ++rank)
      runtime::directory_of(column)->hand_to(rank, {stretches[rank], {0, 1}});
    const Call call(round, execution);
    const auto graph = runtime::start_unknown_work("share results", call);
    graph->executor().replicate(*graph, column);
  }

  std::vector<Index> offsets_;
  Index tile_ = 1;
  Matrix<Word> words_;
};

/// Raises the first failure or delivers the statuses, as the routine has it.
void report(const Routine& routine, const SharedResults& shared, const Call& call,
            std::span<const Index> shape, Statuses* statuses, Outputs& outputs) {
  const Statuses found = shared.statuses();
  if (on_failure(routine, call, statuses) == batch::OnFailure::raise)
    raise_first(*shared.solver, found, shape);
  if (statuses != nullptr) *statuses = found;
  if (!routine.with_statuses) return;
  const Array all = outputs.add(shared.problems[0].results.size(), layout_of_statuses(call.data(), shape), 1);
  detail::copy_bytes(all.data, all.device, found.data(), Device::host(), found.size() * sizeof(Status),
                     call.execution().stream);
}

std::vector<Array> add_packed(Outputs& outputs, Problem problem, Device device,
                              std::span<const Index> shape) {
  problem.tiled.reset();
  return add_results(outputs, problem, device, shape);
}

}  // namespace

std::vector<Array> divide_batch(const Routine& routine, std::span<const Array> inputs,
                                const Execution& execution, Statuses* statuses,
                                const detail::Provider& provider) {
  const std::vector<Index> shape = inputs[0].shape();
  const bool fits = std::ranges::all_of(inputs, [&](const Array& input) { return input.shape() == shape; });
  std::vector<std::vector<Array>> members(fits ? member_count(inputs[0]) : 0);
  if (members.empty()) {
    // There is nothing to divide, or else this says what is wrong.
    Execution alone = execution;
    alone.ranks = nullptr;
    std::vector<Array> results;
    runtime::collectively(execution.ranks, description_of(routine, inputs, execution),
                          [&](runtime::Round& round) {
                            results = detail::solve(routine, inputs, alone, statuses, provider);
                            round.begin();
                          });
    return results;
  }
  for (Index k = 0; k < std::ssize(members); ++k) {
    for (const Array& input : inputs) members[k].push_back(input.member(k));
  }
  const Call call(inputs[0].device, execution, runtime::Completion::on_return);
  const SharedResults shared(routine, members, execution, description_of(routine, inputs, execution));
  Outputs outputs(shared.solver->name, call, {}, provider);
  const std::vector<Array> results = add_packed(outputs, shared.problems[0], call.data(), shape);
  for (Index k = 0; k < std::ssize(members); ++k) {
    std::vector<Array> own;
    own.reserve(results.size());
    for (const Array& result : results) own.push_back(result.member(k));
    shared.deliver(k, own, execution.stream);
  }
  report(routine, shared, call, shape, statuses, outputs);
  return outputs.deliver();
}

detail::ListResults divide_list(const Routine& routine, Members members, const Execution& execution,
                                Statuses* statuses, const detail::Provider& provider) {
  std::vector<Array> all;
  for (const std::vector<Array>& inputs : members) all.insert(all.end(), inputs.begin(), inputs.end());
  const Call call(all[0].device, execution, runtime::Completion::on_return);
  const SharedResults shared(routine, members, execution, description_of(routine, all, execution));
  Outputs outputs(shared.solver->name, call, {}, provider);
  for (Index k = 0; k < std::ssize(members); ++k)
    shared.deliver(k, add_packed(outputs, shared.problems[k], call.data(), {{1}}), execution.stream);
  report(routine, shared, call, {{std::ssize(members)}}, statuses, outputs);

  const std::vector<Array> delivered = outputs.deliver();
  const auto each = std::ssize(shared.problems[0].results);
  detail::ListResults answer;
  for (Index k = 0; k < std::ssize(members); ++k)
    answer.groups.push_back({{k}, {delivered.begin() + k * each, delivered.begin() + (k + 1) * each}});
  if (routine.with_statuses) answer.statuses = delivered.back();
  return answer;
}

}  // namespace eigentile::algorithms
