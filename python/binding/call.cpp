// Runs any of the library's routines for Python: without the GIL, and stopped by Ctrl-C.
#include "call.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <cstdint>
#include <eigentile/detail/forms.hpp>
#include <exception>

#include "framework_memory.hpp"
#include "gil.hpp"

namespace eigentile::python {
namespace {

using detail::Rank;
using detail::Routine;

struct Call {
  Execution execution;
  /// Makes a framework's array of each result that the library has allocated. None stands for NumPy.
  nb::object from_dlpack;
  /// Allocates the results, unless it is None, and with `lends_workspace` the workspace too.
  nb::object memory;
  bool lends_workspace;
};

/// Runs Python's signal handlers. What one raises stays pending on this thread while the operation winds
/// down.
void stop_if_interrupted(double) {
  // Only a daemon thread is still here after shutdown, and `exit` waits for its tasks.
  if (!nb::is_alive()) throw Cancelled("Python has shut down");
  if (gettid() != getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw Cancelled("interrupted");
}

void release_gil_for(const auto& action) {
  std::exception_ptr failure;
  try {
    const WithoutGil released;
    action();
  } catch (...) {
    failure = std::current_exception();
  }
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (failure) std::rethrow_exception(failure);
}

void run_without_gil(const Call& call, FrameworkMemory& memory, const auto& action) {
  Execution execution = call.execution;
  if (call.lends_workspace) {
    execution.workspace = [&](std::size_t bytes) {
      const nb::gil_scoped_acquire gil;
      return memory.make_workspace(bytes);
    };
  }
  if (const std::optional<Ranks>& ranks = dividing_ranks()) execution.ranks = ranks->pointer;
  release_gil_for([&] { action(execution); });
}

/// Keeps the operands alive itself, as the library may drop its copies of an Array on any thread.
class Borrowed {
 public:
  Array operator()(nb::handle source) {
    Array array = borrow(source);
    owners_.push_back(std::move(array.owner));
    return array;
  }
  std::vector<Array> all(const nb::tuple& operands) {
    std::vector<Array> arrays;
    arrays.reserve(operands.size());
    for (const nb::handle operand : operands) arrays.push_back((*this)(operand));
    return arrays;
  }

 private:
  std::vector<detail::Buffer> owners_;
};

nb::list solve_arrays(const Routine& routine, const nb::tuple& operands, const Call& call) {
  Borrowed borrowed;
  const std::vector<Array> inputs = borrowed.all(operands);
  FrameworkMemory memory(call.memory);
  std::vector<Array> results;
  detail::Provider provider;
  if (!call.memory.is_none()) {
    // Beforehand, as taking the GIL back for each could take as many of Python's time slices.
    results = detail::describe(routine, inputs);
    for (Array& result : results) {
      if (result.rank != Rank::absent) result = memory.make_result(result);
    }
    provider = [&](std::size_t number, const Array&) { return results[number]; };
  }
  run_without_gil(call, memory, [&](const Execution& execution) {
    results = detail::solve(routine, inputs, execution, nullptr, provider);
  });

  nb::list answer;
  for (const nb::object& array : memory.results()) answer.append(array);
  for (const Array& result : results) {
    if (!provider && result.rank != Rank::absent) answer.append(to_python(result, call.from_dlpack));
  }
  return answer;
}

std::vector<std::vector<Array>> members_of(const Routine& routine, const nb::tuple& lists,
                                           Borrowed& borrowed) {
  std::vector<std::vector<Array>> members(nb::len(nb::handle(lists[0])));
  if (members.empty()) throw InvalidArgument("a list needs a matrix");
  for (const nb::handle list : lists) {
    detail::require_one_length(routine.name, members.size(), nb::len(list));
    for (std::size_t k = 0; k < members.size(); ++k) {
      if (!members[k].emplace_back(borrowed(list[k])).axes.empty())
        throw InvalidArgument("a member of a list must have two dimensions");
    }
  }
  return members;
}

nb::list solve_lists(const Routine& routine, const nb::tuple& lists, const Call& call) {
  Borrowed borrowed;
  const auto members = members_of(routine, lists, borrowed);
  FrameworkMemory memory(call.memory);
  detail::Provider provider;
  if (!call.memory.is_none()) {
    provider = [&](std::size_t, const Array& wanted) {
      const nb::gil_scoped_acquire gil;
      return memory.make_result(wanted);
    };
  }
  detail::ListResults found;
  run_without_gil(call, memory, [&](const Execution& execution) {
    found = detail::solve_list(routine, members, execution, nullptr, provider);
  });

  nb::list answer;
  auto made = memory.results().begin();
  for (const auto& [numbers, results] : found.groups) {
    std::size_t part = 0;
    for (const Array& result : results) {
      if (result.rank == Rank::absent) continue;
      if (part == answer.size()) {
        nb::list places;
        while (places.size() < members.size()) places.append(nb::none());
        answer.append(places);
      }
      const auto places = nb::borrow<nb::list>(answer[part++]);
      for (Index k = 0; k < std::ssize(numbers); ++k)
        places[numbers[k]] =
            provider ? nb::object((*made)[nb::int_(k)]) : to_python(result.member(k), call.from_dlpack);
      if (provider) ++made;
    }
  }
  if (found.statuses) answer.append(provider ? *made : to_python(*found.statuses, call.from_dlpack));
  return answer;
}

nb::list solve(const Routine& routine, const nb::tuple& operands, const Call& call) {
  if (operands.size() == 0) throw InvalidArgument("a routine needs an operand");
  return nb::isinstance<nb::list>(operands[0]) ? solve_lists(routine, operands, call)
                                               : solve_arrays(routine, operands, call);
}

nb::list describe(const Routine& routine, const nb::tuple& operands) {
  if (operands.size() == 0) throw InvalidArgument("a routine needs an operand");
  Borrowed borrowed;
  nb::list layouts;
  for (const Array& result : detail::describe(routine, borrowed.all(operands))) {
    if (result.rank != Rank::absent) layouts.append(layout_to_python(result));
  }
  return layouts;
}

void make_routine(Routine* self, std::string_view name, bool with_statuses, const nb::kwargs& options) {
  new (self) Routine{routine_of(name, with_statuses, [&]<class T>(const char* key, T) {
    return options.contains(key) ? nb::cast<std::optional<T>>(options[key]) : std::nullopt;
  })};
}

void make_call(Call* self, std::uintptr_t stream, bool wait, bool stay_on_host, bool deterministic,
               nb::object from_dlpack, nb::object memory, bool lends_workspace) {
  Execution execution;
  execution.stream = reinterpret_cast<Stream>(stream);  // NOLINT(performance-no-int-to-ptr)
  execution.progress = stop_if_interrupted;
  execution.stay_on_host = stay_on_host;
  execution.deterministic = deterministic;
  execution.wait = wait;
  new (self) Call{std::move(execution), std::move(from_dlpack), std::move(memory), lends_workspace};
}

}  // namespace

std::optional<Ranks>& dividing_ranks() {
  thread_local std::optional<Ranks> ranks;
  return ranks;
}

void run_without_gil(const std::function<void(const Execution&)>& action) {
  release_gil_for([&] { action({.progress = stop_if_interrupted}); });
}

void bind_call(nb::module_& module) {
  using nb::arg;
  // The routine's name is a view of the string.
  nb::class_<Routine>(module, "Routine").def("__init__", make_routine, nb::keep_alive<1, 2>());
  nb::class_<Call>(module, "Call")
      .def("__init__", make_call, arg("stream") = 0, arg("wait") = true, arg("stay_on_host") = false,
           arg("deterministic") = false, arg("from_dlpack") = nb::none(), arg("memory") = nb::none(),
           arg("lends_workspace") = false);
  module.def("solve", solve);
  module.def("describe", describe);
}

}  // namespace eigentile::python
