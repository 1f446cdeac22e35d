// Distributed matrices. MPI is only in libeigentile_mpi, which is loaded when a communicator is first used.
#include <dlfcn.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <eigentile/detail/distributed.hpp>

#include "arrays.hpp"
#include "call.hpp"

namespace eigentile::python {
namespace {

using detail::Rank;
using Pair = std::array<Index, 2>;

Ranks join(const char* library, int fortran_handle) {
  void* const handle = dlopen(library, RTLD_NOW);
  void* const entry = handle == nullptr ? nullptr : dlsym(handle, "eigentile_mpi_join");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps the text for each thread
  if (entry == nullptr)
    throw ResourceError(std::string("this build of eigentile cannot use MPI: ") + dlerror());
  Ranks ranks;
  run_without_gil([&](const Execution&) {
    reinterpret_cast<void (*)(int, detail::RanksPtr*)>(entry)(fortran_handle, &ranks.pointer);
  });
  return ranks;
}

Array over(const Array& like, const detail::Block& block) {
  return {.type = like.type,
          .rows = block.rows,
          .cols = block.cols,
          .col_stride = block.rows,
          .tiled = block,
          .rank = like.rank};
}

Tiling tiling_of(Pair pair) { return {pair[0], pair[1]}; }

/// The descriptor's sizes, blocks and first place, and then the grid and this rank's place in it.
detail::BlockCyclic layout_of(const std::array<Index, 10>& numbers) {
  const auto pair_at = [&](std::size_t k) { return Tiling{numbers[k], numbers[k + 1]}; };
  return {numbers[0], numbers[1], pair_at(2), pair_at(6), pair_at(4), pair_at(8)};
}

/// The library may drop its copies of an Array on any thread, so those get no owner.
void with_borrowed(nb::handle source, const std::function<void(const Array&)>& action) {
  Array array = borrow(source);
  const detail::Buffer owner = std::move(array.owner);
  run_without_gil([&](const Execution&) { action(array); });
}

Array scatter(const Ranks& ranks, nb::handle whole, int root, Pair tile) {
  Array made;
  with_borrowed(whole, [&](const Array& array) {
    const auto [type, block] = detail::scatter(ranks.pointer, array, root, tiling_of(tile), true);
    made = over({.type = type}, block);
  });
  return made;
}

Array from_block_cyclic(const Ranks& ranks, nb::handle local, const std::array<Index, 10>& layout,
                        Pair tile) {
  Array made;
  with_borrowed(local, [&](const Array& array) {
    made = over(array, detail::from_block_cyclic(ranks.pointer, array, layout_of(layout), tiling_of(tile)));
  });
  return made;
}

void to_block_cyclic(const Array& a, nb::handle local, const std::array<Index, 10>& layout) {
  with_borrowed(local, [&](const Array& array) { detail::to_block_cyclic(a, array, layout_of(layout)); });
}

nb::object gather(const Array& a, int root) {
  Array whole;
  run_without_gil([&](const Execution&) { whole = detail::gather(a, root); });
  return to_python(whole, nb::none());
}

Array adjoint(Array a) {
  std::swap(a.rows, a.cols);
  std::swap(a.row_stride, a.col_stride);
  a.conjugated = !a.conjugated;
  return a;
}

/// Matrices stay distributed. Vectors and numbers come to every rank.
nb::list solve(const detail::Routine& routine, const std::vector<Array>& inputs) {
  std::vector<Array> results;
  run_without_gil([&](const Execution& execution) {
    const std::vector<detail::Block> blocks = detail::start(routine, inputs, execution);
    results = detail::describe(routine, inputs);
    for (std::size_t k = 0; k < results.size(); ++k) {
      Array& result = results[k];
      if (result.rank == Rank::matrix) result = over(result, blocks[k]);
      if (result.rank != Rank::vector && result.rank != Rank::scalar) continue;
      result.owner = detail::fetch(*blocks[k].storage);
      result.data = result.owner.get();
    }
  });
  nb::list answer;
  for (const Array& result : results) {
    if (result.rank != Rank::absent)
      answer.append(result.is_tiled() ? nb::cast(result) : to_python(result, nb::none()));
  }
  return answer;
}

}  // namespace

void bind_mpi(nb::module_& module) {
  nb::class_<Ranks>(module, "Ranks")
      .def("__init__",
           [](Ranks* self, const char* library, int handle) { new (self) Ranks(join(library, handle)); })
      .def("scatter", scatter)
      .def("from_block_cyclic", from_block_cyclic);
  nb::class_<Array>(module, "Distributed")
      .def("layout", layout_to_python)
      .def("adjoint", adjoint)
      .def("gather", gather)
      .def("to_block_cyclic", to_block_cyclic);
  module.def("solve_distributed", solve);
  module.def(
      "divide_among",
      [](std::optional<Ranks> ranks) { return std::exchange(dividing_ranks(), std::move(ranks)); },
      nb::arg("ranks").none());
}

}  // namespace eigentile::python
