#include "gpu_memory.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <eigentile/error.hpp>
#include <eigentile/memory.hpp>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace eigentile::python {
namespace {

constexpr std::size_t most_spares = 64;
constexpr std::size_t most_spare_bytes = std::size_t{16} << 20;

/// Holds one reference to the owner of each block.
struct Blocks {
  struct Block {
    std::size_t bytes;
    nb::handle owner;
    /// Whom it may serve again, and where. A result's block serves nobody.
    const GpuAllocator* allocator;
    int gpu;
  };
  using Map = std::map<std::uintptr_t, Block>;

  /// Never held while Python code runs.
  std::mutex mutex;
  Map live;
  /// Small workspace, oldest first. Asking the framework for it anew would take as long as a small solve.
  std::vector<Map::node_type> spare;
  std::size_t spare_bytes = 0;
  std::vector<nb::handle> freed;
  /// Keeps the lock out of calls on host data, and so out of forked children.
  std::atomic<bool> any_freed = false;

  // These need the mutex.
  void free(const Block& block) {
    freed.push_back(block.owner);
    any_freed = true;
  }
  Map::node_type take_spare(std::vector<Map::node_type>::iterator position) {
    Map::node_type node = std::move(*position);
    spare.erase(position);
    spare_bytes -= node.mapped().bytes;
    return node;
  }
  void keep_spares(std::size_t count) {
    while (spare.size() > count || spare_bytes > most_spare_bytes) free(take_spare(spare.begin()).mapped());
  }
};

Blocks& blocks() {
  static auto& instance = *new Blocks;
  return instance;
}

thread_local Offers* current_offers = nullptr;

}  // namespace

Offers::Offers(bool enabled) : outer_(std::exchange(current_offers, enabled ? this : nullptr)) {}

Offers::~Offers() { current_offers = outer_; }

void Offers::add(const Request& request, nb::object array, void* address) {
  offers_.push_back({request, std::move(array), address});
}

std::optional<Request> Offers::request_of(const void* address) const {
  const auto found = std::find_if(answers_.rbegin(), answers_.rend(),
                                  [&](const auto& answer) { return answer.second == address; });
  return found == answers_.rend() ? std::nullopt : std::optional(found->first);
}

void* Offers::answer(int gpu, std::size_t bytes, const auto& allocate) {
  Request request{gpu, bytes};
  for (const auto& [earlier, address] : answers_) request.turn += earlier == request ? 1 : 0;
  // Nothing may throw once a block is live.
  const std::size_t position = answers_.size();
  answers_.emplace_back(request, nullptr);

  const auto offer = std::ranges::find(offers_, request, &Offer::request);
  if (offer == offers_.end()) return answers_[position].second = allocate();
  const std::lock_guard lock(blocks().mutex);
  auto& block = blocks().live[reinterpret_cast<std::uintptr_t>(offer->address)];
  block = {bytes, offer->array.release(), nullptr, gpu};
  return answers_[position].second = offer->address;
}

namespace {

/// The driver is not linked, but a framework that has a stream has loaded it.
void synchronize(std::uintptr_t stream) {
  static const auto wait = reinterpret_cast<int (*)(std::uintptr_t)>(
      dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), "cuStreamSynchronize"));
  const int status = wait == nullptr ? -1 : wait(stream);
  if (status != 0) throw ResourceError("CUDA error " + std::to_string(status) + " on the caller's stream");
}

class FrameworkAllocator final : public GpuAllocator {
 public:
  /// It may end on a thread without the GIL, so the function is kept for good.
  explicit FrameworkAllocator(nb::handle allocate) : allocate_(allocate.inc_ref()) {}

  void* allocate(int gpu, std::size_t bytes) override {
    const auto now = [&] { return allocate_now(gpu, bytes); };
    return current_offers == nullptr ? now() : current_offers->answer(gpu, bytes, now);
  }

  void deallocate(int, void* memory, std::size_t bytes) noexcept override {
    const std::lock_guard lock(blocks().mutex);
    auto node = blocks().live.extract(reinterpret_cast<std::uintptr_t>(memory));
    if (node.mapped().allocator != this || bytes > most_spare_bytes / 4) return blocks().free(node.mapped());
    blocks().spare.push_back(std::move(node));
    blocks().spare_bytes += bytes;
    blocks().keep_spares(most_spares);
  }

 private:
  void* allocate_now(int gpu, std::size_t bytes) {
    if (void* spare = reuse(gpu, bytes)) return spare;
    std::uintptr_t address = 0;
    std::uintptr_t stream = 0;
    {
      const nb::gil_scoped_acquire gil;
      return_freed_gpu_memory();
      nb::object block = allocate_(gpu, bytes);
      if (block.is_none()) {
        release_spare_gpu_memory();
        block = allocate_(gpu, bytes);
      }
      if (block.is_none()) return nullptr;
      address = nb::cast<std::uintptr_t>(block.attr("address"));
      stream = nb::cast<std::uintptr_t>(block.attr("stream"));
      const std::lock_guard lock(blocks().mutex);
      blocks().live[address] = {bytes, block.release(), this, gpu};
    }
    void* memory = to_pointer(address);
    try {
      // A framework hands out a block while work that is queued on its stream may still use it.
      synchronize(stream);
    } catch (...) {
      const std::lock_guard lock(blocks().mutex);
      blocks().free(blocks().live.extract(address).mapped());
      throw;
    }
    return memory;
  }

  static void* to_pointer(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  void* reuse(int gpu, std::size_t bytes) const {
    Blocks& all = blocks();
    const std::lock_guard lock(all.mutex);
    const auto found = std::ranges::find_if(all.spare, [&](const auto& node) {
      return node.mapped().bytes == bytes && node.mapped().gpu == gpu && node.mapped().allocator == this;
    });
    if (found == all.spare.end()) return nullptr;
    return to_pointer(all.live.insert(all.take_spare(found)).position->first);
  }

  nb::handle allocate_;
};

}  // namespace

nb::object owner_of(const void* address) {
  const auto wanted = reinterpret_cast<std::uintptr_t>(address);
  const std::lock_guard lock(blocks().mutex);
  const auto next = blocks().live.upper_bound(wanted);
  if (next == blocks().live.begin()) return nb::none();
  auto& [start, block] = *std::prev(next);
  if (wanted - start >= block.bytes) return nb::none();
  block.allocator = nullptr;
  return nb::borrow(block.owner);
}

void return_freed_gpu_memory() {
  if (!blocks().any_freed.exchange(false)) return;
  std::vector<nb::handle> freed;
  {
    const std::lock_guard lock(blocks().mutex);
    freed.swap(blocks().freed);
  }
  for (const nb::handle owner : freed) owner.dec_ref();
}

void release_spare_gpu_memory() {
  {
    const std::lock_guard lock(blocks().mutex);
    blocks().keep_spares(0);
  }
  return_freed_gpu_memory();
}

void bind_gpu_memory(nb::module_& module) {
  module.def(
      "set_gpu_allocator",
      [](nb::handle allocate) {
        set_gpu_allocator(allocate.is_none() ? nullptr : std::make_shared<FrameworkAllocator>(allocate));
        release_spare_gpu_memory();
      },
      nb::arg("allocate").none());
}

}  // namespace eigentile::python
