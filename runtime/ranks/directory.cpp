#include "runtime/ranks/directory.hpp"

#include <eigentile/batch.hpp>

#include "runtime/memory/host_memory.hpp"
#include "runtime/memory/sparse_memory.hpp"

namespace eigentile::runtime {
namespace {

Block with_directory(const std::shared_ptr<Ranks>& ranks, Block matrix, bool is_sparse) {
  matrix.storage->directory = std::make_shared<Directory>(ranks, matrix.storage, is_sparse);
  return matrix;
}

}  // namespace

Block make_distributed(const std::shared_ptr<Ranks>& ranks, const detail::Layout& layout) {
  if (layout.rows < 0 || layout.cols < 0) throw InvalidArgument("a matrix cannot have a negative size");
  const auto size = static_cast<Index>(layout.element_size);
  constexpr Index most_bytes_held_whole = Index{1} << 18;
  if (detail::checked_product({{layout.rows, layout.cols, size}}) <= most_bytes_held_whole)
    return with_directory(ranks, make_matrix(layout, nullptr, layout.rows, false), false);
  const Index ld = padded_rows(layout.rows, layout.element_size);
  const auto bytes = static_cast<std::size_t>(detail::checked_product({{ld, layout.cols, size}}));
  require_host_memory(bytes / static_cast<std::size_t>(ranks->size()));
  return with_directory(ranks, make_matrix(layout, reserve_sparse(bytes), ld, false), true);
}

Block wrap_distributed(const std::shared_ptr<Ranks>& ranks, const detail::Layout& layout, Buffer elements,
                       Index ld) {
  return with_directory(ranks, make_matrix(layout, std::move(elements), ld, true), false);
}

}  // namespace eigentile::runtime
