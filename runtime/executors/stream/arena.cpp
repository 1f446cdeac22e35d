#include "runtime/executors/stream/arena.hpp"

#include <algorithm>
#include <utility>

namespace eigentile::runtime {
namespace {

constexpr std::size_t alignment = 256;
constexpr std::size_t shared_block_bytes = 4 * Arena::small_bytes;
/// The most that scratch memory takes beyond a request, so that a run of growing ones needs few blocks.
constexpr std::size_t most_headroom = std::size_t{16} << 20;

std::size_t aligned(std::size_t bytes) {
  return (std::max<std::size_t>(bytes, 1) + alignment - 1) / alignment * alignment;
}

}  // namespace

std::byte* Arena::Stack::take(std::size_t bytes) {
  return used + bytes <= size ? start + std::exchange(used, used + bytes) : nullptr;
}

std::byte* Arena::new_block(std::size_t bytes) {
  return static_cast<std::byte*>(blocks_.emplace_back(source_(bytes)).get());
}

std::byte* Arena::allocate(std::size_t bytes) {
  bytes = aligned(bytes);
  if (bytes > small_bytes) return new_block(bytes);
  if (std::byte* memory = small_.take(bytes)) return memory;
  small_ = {new_block(shared_block_bytes), shared_block_bytes};
  return small_.take(bytes);
}

detail::Buffer Arena::allocate_matrix(std::size_t bytes) {
  bytes = aligned(bytes);
  if (!spares_) spares_ = std::make_shared<SpareMatrices>();
  // The oldest, whose tasks are the likeliest to have ended. Its node is kept, so that freeing cannot fail.
  auto spare = spares_->lower_bound(bytes);
  if (spare == spares_->end() || spare->first != bytes) spare = spares_->emplace(bytes, allocate(bytes));
  std::byte* const memory = spare->second;
  return {memory, [spares = spares_, node = spares_->extract(spare)](void*) mutable {
            spares->insert(std::move(node));
          }};
}

void Arena::begin_task(int stream) {
  for (Stack& stack : scratch_[stream]) stack.used = 0;
}

std::byte* Arena::allocate_scratch(int stream, std::size_t bytes) {
  bytes = aligned(bytes);
  std::size_t size = bytes;
  // Headroom is for requests that grow step by step, and not for those of a new stage.
  const bool creeps = 4 * bytes < 5 * largest_scratch_[stream];
  largest_scratch_[stream] = std::max(largest_scratch_[stream], bytes);
  for (Stack& stack : scratch_[stream]) {
    if (std::byte* memory = stack.take(bytes)) return memory;
    const bool is_outgrown = stack.used == 0;
    if (is_outgrown && creeps) size = std::max(size, std::min(2 * stack.size, bytes + most_headroom));
  }
  return scratch_[stream].emplace_back(Stack{allocate(size), size}).take(bytes);
}

}  // namespace eigentile::runtime
