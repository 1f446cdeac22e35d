// What was measured of one row. A part is missing if it does not apply, or if the row failed before it.
#pragma once

#include <eigentile/execution.hpp>
#include <optional>
#include <string>

#include "bench/common/accuracy.hpp"
#include "bench/common/timing.hpp"
#include "bench/solvers/row.hpp"

namespace eigentile::bench {

struct Score {
  std::optional<Timing> timing{};
  Accuracy accuracy{};
};

struct Result {
  Row row;
  Score ours{};
  Score rival{};
  /// Our peak memory beyond the input and the result.
  std::optional<double> extra_bytes{};
  /// Of our last timed call.
  std::optional<Report> report{};
  std::string note{};
  /// Empty if the row passed.
  std::string failure{};
};

}  // namespace eigentile::bench
