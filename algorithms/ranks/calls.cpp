#include "algorithms/ranks/calls.hpp"

#include <fmt/format.h>

#include "algorithms/graph/checks.hpp"
#include "runtime/ranks/round.hpp"

namespace eigentile::algorithms {

std::shared_ptr<runtime::Ranks> ranks_of(std::span<const Array> inputs) {
  for (const Array& input : inputs) {
    if (const runtime::Directory* directory = runtime::directory_of(input.tiled)) return directory->ranks;
  }
  return nullptr;
}

std::string description_of(const detail::Routine& routine, std::span<const Array> inputs,
                           const Execution& execution) {
  std::string text = fmt::format("{} of", routine.name);
  for (const Array& input : inputs) {
    text += fmt::format(" {} (type {}", shape_text(with_matrix(input.shape(), input.rows, input.cols)),
                        static_cast<int>(input.type));
    if (const runtime::Directory* directory = runtime::directory_of(input.tiled))
      text += fmt::format(", {}matrix {} at {}, {}", input.conjugated ? "adjoint of " : "", directory->number,
                          input.tiled.row, input.tiled.col);
    text += ')';
  }
  const auto write = [&](const auto&... values) { ((text += fmt::format(" {}", values)), ...); };
  // A binding of every member, so that a new one cannot be forgotten.
  const auto& [vectors, full, triangle, subset, rcond, all_residuals, values, row_major, exponent, shift,
               noise, type, unit_diagonal, atol, hermitian, epsilon] = routine.options;
  const Range positions = subset.value_or(Range{-1, -1});
  const Tiling tiling = execution.tiling.value_or(Tiling{-1, -1});
  write("with the options", vectors, full, static_cast<int>(triangle), positions.begin, positions.end,
        rcond.value_or(-1), all_residuals, values, row_major, exponent, shift, noise.value_or(-1), type,
        unit_diagonal, atol, hermitian, epsilon.value_or(-1), tiling.rows, tiling.cols);
  return text;
}

void call_on_owners(const detail::Routine& routine, std::span<const Array> inputs, const Execution& execution,
                    const std::function<void(const Call&)>& body) {
  const std::shared_ptr<runtime::Ranks> ranks = ranks_of(inputs);
  if (!ranks) return body(Call(inputs[0].device, execution, runtime::Completion::future));
  runtime::collectively(ranks, description_of(routine, inputs, execution),
                        [&](runtime::Round& round) { body(Call(round, execution)); });
}

}  // namespace eigentile::algorithms
