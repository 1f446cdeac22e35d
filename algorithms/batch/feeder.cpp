#include "algorithms/batch/feeder.hpp"

namespace eigentile::algorithms::batch {

void Feeder::feed(const Group& group, Chunking chunking) {
  const runtime::Placement& placement = graph_.placement();
  const bool from_host = placement.gpu != nullptr && !graph_.data().is_gpu();
  const bool may_travel = from_host || !placement.peers.empty();
  for (Index begin = 0; begin < group.count;) {
    const Index gpu = may_travel ? next_worker(chunking) : (chunking.for_gpu > 0 ? 0 : cores);
    const Index size = std::min({gpu != cores ? chunking.for_gpu : chunking.for_core, group.count - begin,
                                 longest_chunk(group.inputs, begin)});
    Chunk chunk = make_chunk(group.inputs, group.results, group.statuses, {begin, begin + size}, from_host);
    // The first must fork the streams. On the caller's own, it would hold up all that follow.
    if (gpu != cores) chunk.on_other_stream = chunks_fed_[gpu]++ % 2 == 0;
    if (may_travel) {
      InFlight& sent = in_flight_.emplace_back(InFlight{chunk.inputs[0].storage, chunk.results, gpu});
      sent.results.push_back(chunk.statuses);
      for (const detail::Block& result : sent.results)
        redistribute(result, {.first_owner = std::max<Index>(gpu, 0)});
    }
    chunk.is_few = chunking.is_few;
    chunk.failure_flag = failure_flag_;
    solver_.solve_chunk(graph_, chunk);
    begin += size;
  }
}

Index Feeder::next_worker(Chunking chunking) {
  const auto in_flight_on = [&](Index worker) {
    return std::ranges::count(in_flight_, worker, &InFlight::gpu);
  };
  const auto load_of = [&](Index gpu) { return std::pair(in_flight_on(gpu), chunks_fed_[gpu]); };
  for (;;) {
    collect();
    Index gpu = 0;
    for (Index other = 1; other < std::ssize(chunks_fed_); ++other) {
      if (load_of(other) < load_of(gpu)) gpu = other;
    }
    if (chunking.for_gpu > 0 && in_flight_on(gpu) < gpu_chunks_in_flight) return gpu;
    // One more than the cores, so that none waits for this thread.
    if (chunking.for_core > 0 && in_flight_on(cores) <= graph_.placement().cores) return cores;
    graph_.wait_for_fewer_tasks_than(std::ssize(in_flight_));
  }
}

void Feeder::collect() {
  in_flight_.remove_if([&](const InFlight& chunk) {
    if (!chunk.input.expired()) return false;
    for (const detail::Block& result : chunk.results) graph_.fetch(result);
    return true;
  });
}

}  // namespace eigentile::algorithms::batch
