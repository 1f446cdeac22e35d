// Runs a solver for Python: without the GIL, and stopped by Ctrl-C.
#pragma once

#include <array>
#include <eigentile/execution.hpp>
#include <eigentile/status.hpp>
#include <functional>
#include <memory>
#include <vector>

#include "arrays.hpp"

namespace eigentile::python {

constexpr std::size_t most_parts = 4;

/// Where a part of the answer lay in an earlier call.
struct Expectation {
  Request request;
  Layout layout;
  /// Makes an empty array of that layout on the call's stream, and gives an array's address.
  nb::object make;
  nb::object address_of;
};

struct Call {
  Execution execution;
  /// Report each member's status, as a last result on the host, and do not throw for it.
  bool with_statuses = false;
  /// Makes a framework's array of each result on the host. None stands for NumPy.
  nb::object from_dlpack;
  /// These parts are made before the solver runs, and returned as they are if it has filled them.
  std::array<std::shared_ptr<const Expectation>, most_parts> expected{};
};

/// Appends the parts of the answer one after another: each is one result, or one for each member of a list.
using Solver = std::function<void(const Execution&, Statuses*, std::vector<Result>&)>;

/// The parts, each as an array or, if `a` is a list, as a list of arrays.
nb::list run(const Call& call, const Argument& a, const Solver& solver);

}  // namespace eigentile::python
