#include "algorithms/batch/groups.hpp"

#include <list>
#include <map>

#include "algorithms/batch/feeder.hpp"
#include "algorithms/batch/lockstep.hpp"
#include "algorithms/calls/member.hpp"
#include "codelets/batch/mark_failures.hpp"

namespace eigentile::algorithms::batch {
namespace {

using runtime::Completion;

/// The groups that are solved with their statuses on the data's device.
struct SolvedTogether {
  /// For each group.
  std::vector<bool> solved;
  bool may_have_failed = true;
};

/// A source such as XLA's frees nothing before the call ends, so members of one shape hand their blocks on.
Execution with_recycled_workspace(Execution execution) {
  if (!execution.workspace) return execution;
  execution.workspace =
      [source = execution.workspace,
       blocks = std::make_shared<std::multimap<std::size_t, detail::Buffer>>()](std::size_t bytes) {
        for (auto [each, end] = blocks->equal_range(bytes); each != end; ++each) {
          if (each->second.use_count() == 1) return each->second;
        }
        detail::Buffer block = source(bytes);
        if (block) blocks->emplace(bytes, block);
        return block;
      };
  return execution;
}

SolvedTogether solve_together(const Solver& solver, std::span<const Group> groups, const Call& call) {
  if (groups.size() == 1 && groups[0].count == 1) return {{false}};
  const runtime::Workload workload = workload_of(groups);
  std::vector<Chunking> chunkings;
  SolvedTogether outcome;
  {
    GraphBuilder graph(solver.name, call, workload);
    const bool watches =
        graph.placement().stays_on_one_gpu() && call.completion() != Completion::in_stream_order;
    const auto failure_flag = watches ? call.gpu()->make_fault_word() : nullptr;
    Feeder feeder(graph, solver, failure_flag);
    for (const Group& group : groups) {
      chunkings.push_back(plan_chunks(group, workload, graph.placement(), call.execution().tiling));
      if (chunkings.back().in_chunks()) feeder.feed(group, chunkings.back());
    }
    graph.wait();
    feeder.collect();
    outcome.may_have_failed = !failure_flag || *failure_flag != Fault::none;
  }
  for (std::size_t g = 0; g < groups.size(); ++g) {
    bool solved = chunkings[g].in_chunks();
    if (chunkings[g].in_lockstep > 1) {
      const Execution execution = with_recycled_workspace(call.execution());
      solved = solve_in_lockstep(solver, groups[g], Call(call.data(), execution, call.completion()),
                                 chunkings[g].in_lockstep);
      outcome.may_have_failed = true;
    }
    outcome.solved.push_back(solved);
  }
  return outcome;
}

/// Members that are operations of their own. A few run at once, to fill each other's gaps.
class LoneMembers {
 public:
  LoneMembers(const Solver& solver, const Call& call) : solver_(solver), call_(call) {}

  /// `statuses` is filled in as they are finished, unless the call completes in stream order.
  void solve(const Group& group, Statuses& statuses) {
    const bool waits = call_.completion() != Completion::in_stream_order;
    if (waits) statuses.resize(group.count);
    if (waits && std::ranges::all_of(group.inputs, &Array::empty) &&
        std::ranges::all_of(group.results, &Array::empty))
      return;
    const Execution execution = with_recycled_workspace(call_.execution());
    const Call call(call_.data(), execution, call_.completion());
    for (Index k = 0; k < group.count; ++k) {
      finish_all_but(operations_in_flight * std::max<Index>(std::ssize(runtime::started_gpus()), 1) - 1);
      auto* const status = static_cast<Status*>(group.statuses.member(k).data);
      started_.emplace_back(solver_, group, k, call, waits ? statuses[k] : unused_, waits ? nullptr : status);
    }
  }

  void finish_all_but(Index left) {
    for (; std::ssize(started_) > left; started_.pop_front())
      started_.front().status = started_.front().member.wait_for_status();
  }

 private:
  static std::vector<Array> members(std::span<const Array> arrays, Index number) {
    std::vector<Array> each;
    each.reserve(arrays.size());
    for (const Array& array : arrays) each.push_back(array.member(number));
    return each;
  }

  struct Started {
    Started(const Solver& solver, const Group& group, Index number, const Call& call, Status& status,
            Status* on_gpu)
        : member(solver, group.problem, call, members(group.inputs, number), members(group.results, number),
                 on_gpu),
          status(status) {}

    StartedMember member;
    Status& status;
  };

  const Solver& solver_;
  const Call& call_;
  Status unused_ = Status::ok;
  std::list<Started> started_;
};

void mark_failures(const Group& group, const Call& call) {
  kernels::batch::Failures failures{static_cast<const Status*>(group.statuses.data), group.count};
  for (std::size_t k = 0; k < group.results.size(); ++k) {
    const Array& result = group.results[k];
    const auto words = static_cast<Index>(bytes_of(result.type) / sizeof(std::uint32_t));
    failures.results.at(k) = {static_cast<std::uint32_t*>(result.data), words * result.rows, result.cols,
                              words * result.col_stride, words * result.rows * result.cols};
  }
  if (!call.data().is_gpu()) return kernels::batch::mark_failures(failures);
  GraphBuilder graph("mark failures", call,
                     runtime::Workload{.cost = codelets::batch::MarkFailures::cost(failures)});
  graph.submit<codelets::batch::MarkFailures>(failures);
  graph.wait(false);
}

}  // namespace

std::vector<Statuses> solve_groups(const Solver& solver, std::span<const Group> groups, const Call& call,
                                   OnFailure on_failure) {
  const auto [together, may_have_failed] = solve_together(solver, groups, call);
  std::vector<Statuses> found(groups.size());
  LoneMembers lone_members(solver, call);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (!together[g]) lone_members.solve(groups[g], found[g]);
  }
  lone_members.finish_all_but(0);

  for (std::size_t g = 0; g < groups.size(); ++g) {
    const Array& statuses = groups[g].statuses;
    const std::size_t bytes = groups[g].count * sizeof(Status);
    bool any_failed = true;
    if (call.completion() != Completion::in_stream_order) {
      const Stream stream = call.stream().handle;
      if (together[g] && may_have_failed) {
        found[g].resize(groups[g].count);
        detail::copy_bytes(found[g].data(), Device::host(), statuses.data, statuses.device, bytes, stream);
      } else if (!together[g] && on_failure == OnFailure::mark) {
        detail::copy_bytes(statuses.data, statuses.device, found[g].data(), Device::host(), bytes, stream);
      }
      if (std::ranges::count(found[g], Status::stalled) > 0)
        throw ResourceError(std::string(solver.name) +
                            ": a kernel waited too long for another of its blocks");
      any_failed = std::ranges::any_of(found[g], [](Status status) { return status != Status::ok; });
    }
    if (any_failed && on_failure == OnFailure::mark) mark_failures(groups[g], call);
  }
  return found;
}

}  // namespace eigentile::algorithms::batch
