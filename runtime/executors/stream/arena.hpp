// The memory of one operation of the stream executor.
//
// Its source frees in the order of the caller's stream, which does not follow the side streams until they
// have joined it. So the arena gives nothing back before then, and reuses its blocks itself.
#pragma once

#include <array>
#include <cstddef>
#include <eigentile/detail/buffer.hpp>
#include <functional>
#include <map>
#include <vector>

#include "runtime/gpu/ticket.hpp"

namespace eigentile::runtime {

class Arena {
 public:
  using Source = std::function<detail::Buffer(std::size_t bytes)>;

  /// Requests up to this size share blocks, as a framework's allocator takes microseconds for each.
  static constexpr std::size_t small_bytes = std::size_t{256} << 10;

  explicit Arena(Source source) : source_(std::move(source)) {}

  /// Lasts until `release`.
  std::byte* allocate(std::size_t bytes);
  /// Once it is dropped, a later matrix of its size takes its place.
  detail::Buffer allocate_matrix(std::size_t bytes);

  /// Tasks on a stream run in turn, so each may reuse the scratch memory of the one before.
  void begin_task(int stream);
  std::byte* allocate_scratch(int stream, std::size_t bytes);

  void release() noexcept { blocks_.clear(); }

 private:
  /// A block that is handed out from its start on.
  struct Stack {
    std::byte* start = nullptr;
    std::size_t size = 0;
    std::size_t used = 0;

    /// Null if it has no room.
    std::byte* take(std::size_t bytes);
  };
  /// By their size.
  using SpareMatrices = std::multimap<std::size_t, std::byte*>;

  std::byte* new_block(std::size_t bytes);

  const Source source_;
  std::vector<detail::Buffer> blocks_;
  Stack small_;
  std::array<std::vector<Stack>, stream_count> scratch_;
  std::array<std::size_t, stream_count> largest_scratch_{};
  /// Shared with the matrices, which may outlive the arena.
  std::shared_ptr<SpareMatrices> spares_;
};

}  // namespace eigentile::runtime
