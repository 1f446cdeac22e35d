#include "runtime/data/storage.hpp"

#include <algorithm>
#include <eigentile/error.hpp>
#include <string>
#include "runtime/gpu/allocation.hpp"

namespace eigentile::runtime {

Block make_matrix(const detail::Layout& layout, Buffer elements, Index ld, bool has_values) {
  return {std::make_shared<Storage>(layout, std::move(elements), ld, has_values), 0, 0, layout.rows,
          layout.cols};
}

Index Storage::owner_of(const Block& block) const {
  const Index blocks_down = (layout().rows - 1) / distribution_.rows + 1;
  return distribution_.first_owner + block.row / distribution_.rows +
         block.col / distribution_.cols * blocks_down;
}

std::vector<std::shared_ptr<Writer>> Storage::writers() {
  const std::lock_guard lock(submission_mutex_);
  return writers_;
}

std::vector<std::shared_ptr<Writer>> Storage::other_writers(const Writer& writer) {
  const std::lock_guard lock(submission_mutex_);
  std::vector<std::shared_ptr<Writer>> others;
  std::ranges::copy_if(writers_, std::back_inserter(others),
                       [&](const auto& each) { return each.get() != &writer; });
  return others;
}

void Storage::add_writer(const std::shared_ptr<Writer>& writer) {
  const std::lock_guard lock(submission_mutex_);
  if (std::ranges::count(writers_, writer) > 0) return;
  std::erase_if(writers_, [](const auto& each) { return each->succeeded(); });
  writers_.push_back(writer);
}

bool Storage::is_pending() {
  return std::ranges::any_of(writers(), [](const auto& writer) { return !writer->idle(); });
}

}  // namespace eigentile::runtime

namespace eigentile::detail {

Block Block::block(Range row_range, Range col_range) const {
  const auto fits = [](Range range, Index extent) {
    return 0 <= range.begin && range.begin <= range.end && range.end <= extent;
  };
  if (!fits(row_range, rows) || !fits(col_range, cols)) {
    const auto text = [](Range range) {
      return std::to_string(range.begin) + ":" + std::to_string(range.end);
    };
    throw InvalidArgument("the block [" + text(row_range) + ", " + text(col_range) + "] is not inside a " +
                          std::to_string(rows) + " x " + std::to_string(cols) + " matrix");
  }
  return {storage, row + row_range.begin, col + col_range.begin, row_range.size(), col_range.size()};
}

Block make_storage(const Layout& layout) {
  Buffer elements = runtime::allocate_matrix(layout.device, layout.rows, layout.cols, layout.element_size,
                                             runtime::StreamOrder::none);
  return runtime::make_matrix(layout, std::move(elements), layout.rows, false);
}

Block wrap_storage(const Layout& layout, Buffer elements, Index ld) {
  return runtime::make_matrix(layout, std::move(elements), ld, true);
}

const Layout& layout_of(const runtime::Storage& storage) { return storage.layout(); }

}  // namespace eigentile::detail
