#include "runtime/executors/stream/hazards.hpp"

#include "runtime/data/storage.hpp"

namespace eigentile::runtime {
namespace {

bool overlap(Range a, Range b) { return a.begin < b.end && b.begin < a.end; }

}  // namespace

bool Hazards::Footprint::conflicts_with(const Footprint& other) const {
  if (!writes && !other.writes) return false;
  if (base != other.base || pitch != other.pitch) return overlap(span(), other.span());
  return overlap(bytes, other.bytes) && overlap(cols, other.cols);
}

std::uint64_t Hazards::add(int stream, std::uint64_t task, std::span<const Access> accesses) {
  const std::deque<Footprint>& others = footprints_[other_stream(stream)];
  std::uint64_t last = 0;
  for (const Access& access : accesses) {
    if (is_empty(access)) continue;
    const Storage& storage = *access.block.storage;
    const auto [rows, cols] = storage.tiles().rounded(Area::of(access.block));
    const auto [corner, ld] = storage.address_on_device(0, 0);
    const auto size = static_cast<Index>(storage.layout().element_size);
    const Footprint footprint{task,
                              access.mode != Mode::in,
                              reinterpret_cast<std::intptr_t>(corner),
                              ld * size,
                              {rows.begin * size, rows.end * size},
                              cols};
    for (auto other = others.rbegin(); other != others.rend() && other->task > last; ++other) {
      if (other->conflicts_with(footprint)) last = other->task;
    }
    footprints_[stream].push_back(footprint);
  }
  forget(other_stream(stream), last);
  return last;
}

void Hazards::forget(int stream, std::uint64_t last_task) {
  std::deque<Footprint>& footprints = footprints_[stream];
  while (!footprints.empty() && footprints.front().task <= last_task) footprints.pop_front();
}

}  // namespace eigentile::runtime
