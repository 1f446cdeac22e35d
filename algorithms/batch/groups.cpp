#include "algorithms/batch/groups.hpp"

#include <deque>
#include <eigentile/error.hpp>

#include "algorithms/batch/feeder.hpp"

namespace eigentile::algorithms::batch {
namespace {

struct Chunked {
  /// For each group.
  std::vector<bool> solved;
  bool may_have_failed = true;
};

Chunked solve_in_chunks(const BatchSolver& solver, std::span<const Group> groups,
                        const Execution& execution) {
  const runtime::Workload workload = workload_of(groups, solver.double_precision);
  GraphBuilder graph(solver.name, groups[0].operands[0].device, workload, execution);
  const auto failure_flag =
      graph.placement().stays_on_one_gpu() ? graph.placement().gpu->make_fault_word() : nullptr;
  Feeder feeder(graph, solver, failure_flag);
  std::vector<bool> solved;
  for (const Group& group : groups) {
    const Chunking chunking = plan_chunks(group, workload, graph.placement(), execution.tiling);
    if (chunking.in_chunks()) feeder.feed(group, chunking);
    solved.push_back(chunking.in_chunks());
  }
  graph.wait();
  feeder.collect();
  return {std::move(solved), !failure_flag || *failure_flag != Fault::none};
}

/// Members that are operations of their own. A few run at once, to fill each other's gaps.
class LoneMembers {
 public:
  LoneMembers(const BatchSolver& solver, const Execution& execution)
      : solver_(solver), execution_(execution) {}
  LoneMembers(const LoneMembers&) = delete;
  LoneMembers& operator=(const LoneMembers&) = delete;

  /// After a failure, the others must not go on reading the caller's memory.
  ~LoneMembers() {
    for (const Started& member : started_) cancel_writers(member.pending[0]);
  }

  void solve(const Group& group, Statuses& statuses) {
    const auto has_entries = [](const Field& field) { return field.member_bytes() > 0; };
    if (std::ranges::all_of(group.operands, &Operand::empty) &&
        std::ranges::none_of(group.problem.results, has_entries))
      return;
    for (Index k = 0; k < group.count; ++k) {
      finish_all_but(operations_in_flight * std::max<Index>(std::ssize(runtime::started_gpus()), 1) - 1);
      Operands member;
      for (const Operand& operand : group.operands) member.push_back(operand.member(k));
      started_.push_back({group, k, statuses[k], solver_.start_alone(member, execution_)});
    }
  }

  void finish_all_but(Index left) {
    for (; std::ssize(started_) > left; started_.pop_front()) {
      const Started& oldest = started_.front();
      Fields results;
      oldest.status = finish_alone(oldest.pending, results);
      for (std::size_t k = 0; k < results.size(); ++k) {
        const Field target = oldest.group.results[k].from(oldest.number);
        detail::copy_bytes(target.elements.get(), target.device, results[k].elements.get(), results[k].device,
                           target.member_bytes());
      }
    }
  }

 private:
  struct Started {
    const Group& group;
    Index number;
    Status& status;
    std::vector<detail::Block> pending;
  };

  const BatchSolver& solver_;
  const Execution& execution_;
  std::deque<Started> started_;
};

/// With every bit set, a floating-point number is NaN and a rank is -1.
void mark_failures(const Group& group, const Statuses& statuses) {
  std::vector<std::byte> ones;
  for (Index k = 0; k < std::ssize(statuses); ++k) {
    for (std::size_t number = 0; statuses[k] != Status::ok && number + 1 < group.results.size(); ++number) {
      const Field target = group.results[number].from(k);
      ones.resize(std::max(ones.size(), target.member_bytes()), std::byte{0xff});
      detail::copy_bytes(target.elements.get(), target.device, ones.data(), Device::host(),
                         target.member_bytes());
    }
  }
}

}  // namespace

Group make_group(const BatchSolver& solver, const Operands& operands, Index count) {
  Group group{{}, count, solver.describe(operands), {}};
  const Device device = operands[0].device;
  for (const Operand& operand : operands) group.operands.push_back(operand.folded());
  for (const Field& field : group.problem.results) group.results.push_back(field.allocated(count, device));
  group.results.push_back(Field::of<Status>(1, 1).allocated(count, device));
  return group;
}

Status finish_alone(const std::vector<detail::Block>& pending, Fields& results) {
  try {
    for (const detail::Block& block : pending) {
      const detail::Layout& layout = detail::layout_of(*block.storage);
      results.push_back(
          {block.rows, block.cols, layout.element_size, layout.device, detail::fetch(*block.storage)});
    }
    return Status::ok;
  } catch (const NonFiniteInput&) {
    return Status::non_finite;
  } catch (const NumericalError&) {
    return Status::no_convergence;
  }
}

std::vector<Statuses> solve_groups(const BatchSolver& solver, std::span<const Group> groups,
                                   const Execution& execution) {
  if (groups.empty()) return {};
  const auto [in_chunks, may_have_failed] = solve_in_chunks(solver, groups, execution);
  std::vector<Statuses> statuses(groups.size());
  LoneMembers lone_members(solver, execution);
  for (std::size_t g = 0; g < groups.size(); ++g) {
    if (in_chunks[g] && !may_have_failed) continue;
    statuses[g].resize(groups[g].count);
    const Field& found = groups[g].results.back();
    if (in_chunks[g]) {
      detail::copy_bytes(statuses[g].data(), Device::host(), found.elements.get(), found.device,
                         statuses[g].size() * sizeof(Status));
    } else {
      lone_members.solve(groups[g], statuses[g]);
    }
  }
  lone_members.finish_all_but(0);
  for (std::size_t g = 0; g < groups.size(); ++g) mark_failures(groups[g], statuses[g]);
  return statuses;
}

}  // namespace eigentile::algorithms::batch
