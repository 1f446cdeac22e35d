// Waiting for a tiled matrix, and getting its elements.
#include <eigentile/matrix.hpp>

#include "runtime/executors/start.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile::detail {
namespace {

/// A copy of all of it on every rank.
Buffer gather_everywhere(runtime::Directory& directory) {
  const auto& [rows, cols, size, tiling, device] = directory.layout;
  const Block matrix{directory.storage.lock(), 0, 0, rows, cols};
  Buffer whole;
  runtime::collectively(
      directory.ranks, "get of matrix " + std::to_string(directory.number), [&](runtime::Round& round) {
        whole = allocate({}, rows, cols, size);
        const Execution execution{.stay_on_host = true};
        const runtime::Call call(round, execution);
        const std::shared_ptr<runtime::Graph> graph = runtime::start_unknown_work("get", call);
        graph->executor().replicate(*graph, matrix);
        graph->wait_for_fewer_tasks_than(1);
        if (rows == 0 || cols == 0) return;
        runtime::Traffic traffic;
        const Address first = matrix.storage->acquire_on_host(runtime::Area::of(matrix), Mode::in, traffic);
        const auto bytes = static_cast<Index>(size);
        for (Index j = 0; j < cols; ++j) {
          std::copy_n(static_cast<const std::byte*>(first.data) + j * first.ld * bytes, rows * bytes,
                      static_cast<std::byte*>(whole.get()) + j * rows * bytes);
        }
      });
  return whole;
}

}  // namespace

void wait_for_writers(runtime::Storage& storage) {
  for (const auto& writer : storage.writers()) writer->wait();
  if (!storage.directory) return;
  if (const auto open = storage.directory->ranks->open_round.lock()) open->finish();
  if (storage.directory->failure) std::rethrow_exception(storage.directory->failure);
}

Buffer fetch(runtime::Storage& storage) {
  wait_for_writers(storage);
  if (storage.directory) return gather_everywhere(*storage.directory);
  runtime::Traffic traffic;
  Buffer elements = storage.fetch(storage.tiles().area(), traffic);
  if (traffic.bytes > 0) {
    if (const auto writers = storage.writers(); !writers.empty()) writers.back()->count_fetch(traffic);
  }
  return elements;
}

}  // namespace eigentile::detail
