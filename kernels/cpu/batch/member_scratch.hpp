#pragma once

#include <algorithm>
#include <eigentile/context.hpp>
#include <vector>

#include "kernels/batch/status_row.hpp"

namespace eigentile::kernels::batch {

/// Gives each member the scratch memory of the one before. Small requests share a block.
class MemberScratch final : public CpuContext {
 public:
  explicit MemberScratch(const CpuContext& task) : task_(task) {}

  const CpuContext& for_next_member() {
    current_ = 0;
    used_ = 0;
    return *this;
  }

 private:
  static constexpr Index cache_line = 64;
  static constexpr Index least_block = 32 << 10;

  void* allocate(std::size_t bytes) const override {
    const Index size = ceil_div(static_cast<Index>(bytes), cache_line) * cache_line;
    for (; current_ < blocks_.size() && used_ + size > blocks_[current_].rows; used_ = 0) ++current_;
    if (current_ == blocks_.size()) blocks_.push_back(task_.scratch<std::byte>(std::max(size, least_block)));
    used_ += size;
    return &blocks_[current_][used_ - size];
  }

  const CpuContext& task_;
  mutable std::vector<Tile<std::byte>> blocks_;
  mutable std::size_t current_ = 0;
  mutable Index used_ = 0;
};

/// Calls `solve(context, k)`, which returns the member's status.
void for_each_member(const CpuContext& context, Index count, StatusRow statuses, const auto& solve) {
  MemberScratch scratch(context);
  for (Index k = 0; k < count; ++k) {
    if (!statuses.is_settled(k)) statuses.set(k, solve(scratch.for_next_member(), k));
  }
}

}  // namespace eigentile::kernels::batch
