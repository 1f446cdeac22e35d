#include "call.hpp"

#include <algorithm>
#include <cstdint>
#include <exception>

#include "gil.hpp"
#include "gpu_memory.hpp"

namespace eigentile::python {
namespace {

/// Runs Python's signal handlers. What one raises stays pending on this thread while the operation winds
/// down.
void stop_if_interrupted(double) {
  // Only a daemon thread is still here after shutdown, and `exit` waits for its tasks.
  if (!nb::is_alive()) throw Cancelled("Python has shut down");
  if (gettid() != getpid()) return;
  const nb::gil_scoped_acquire gil;
  if (PyErr_Occurred() != nullptr || PyErr_CheckSignals() != 0) throw Cancelled("interrupted");
}

Result as_result(const Statuses& statuses, const Argument& a) {
  const Batch<std::int32_t> codes(a.batch_shape(), 1, 1);
  std::ranges::transform(statuses, codes.elements().begin(),
                         [](Status status) { return static_cast<int>(status); });
  return {codes, Rank::scalar};
}

/// The library asks for no less, and wants blocks that far apart. So a smaller array has that much room.
constexpr std::size_t alignment = 256;

void expect(Call& call, std::size_t part, const GpuArray& result, nb::object make, nb::object address_of) {
  auto& expected = call.expected.at(part);
  expected = nullptr;
  if (!result.request || result.request->bytes != std::max(result.array.nbytes(), alignment)) return;
  expected = std::make_shared<const Expectation>(
      Expectation{*result.request, result.layout(), std::move(make), std::move(address_of)});
}

/// An array that was made for a part of the answer.
struct Prepared {
  /// Its own reference, as another thread may change the call's.
  std::shared_ptr<const Expectation> expectation{};
  nb::object array{};
  void* address = nullptr;

  bool holds(const Result& result) const {
    return array.is_valid() && result.data() == address && result.layout() == expectation->layout;
  }
};

Prepared prepare(std::shared_ptr<const Expectation> expectation, Offers& offers) {
  if (!expectation) return {};
  nb::object array;
  try {
    array = expectation->make();
  } catch (const nb::python_error& error) {
    // If the GPU is full, the library can make room, or else says what it needed.
    if (!error.matches(PyExc_Exception)) throw;
    return {};
  }
  const auto address = nb::cast<std::uintptr_t>(expectation->address_of(array));
  if (address == 0 || address % alignment != 0) return {};
  void* memory = reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  offers.add(expectation->request, array, memory);
  return {std::move(expectation), std::move(array), memory};
}

}  // namespace

nb::list run(const Call& call, const Argument& a, const Solver& solver) {
  Offers offers(!a.is_list());
  std::array<Prepared, most_parts> prepared;
  for (std::size_t part = 0; part < most_parts; ++part) prepared[part] = prepare(call.expected[part], offers);

  std::vector<Result> results;
  results.reserve(most_parts * a.size());
  Statuses statuses;
  std::exception_ptr failure;
  try {
    const WithoutGil released;
    solver(call.execution, call.with_statuses ? &statuses : nullptr, results);
  } catch (...) {
    failure = std::current_exception();
  }
  if (PyErr_Occurred() != nullptr) {
    failure = std::make_exception_ptr(nb::python_error());
    results.clear();
  }
  if (failure) {
    return_freed_gpu_memory();
    std::rethrow_exception(failure);
  }

  const auto convert = [&](Result& result) { return std::move(result).to_python(call.from_dlpack, offers); };
  nb::list answer;
  for (auto result = results.begin(); result != results.end();) {
    if (a.is_list()) {
      nb::list members;
      while (members.size() < a.size()) members.append(convert(*result++));
      answer.append(members);
    } else {
      const Prepared& own = prepared[answer.size()];
      answer.append(own.holds(*result) ? own.array : convert(*result));
      ++result;
    }
  }
  if (call.with_statuses) answer.append(as_result(statuses, a).to_python(call.from_dlpack, offers));
  results.clear();
  return_freed_gpu_memory();
  return answer;
}

void bind_call(nb::module_& module) {
  nb::class_<Call>(module, "Call")
      .def(
          "__init__",
          [](Call* self, bool with_statuses, std::uintptr_t stream, bool stay_on_host, bool deterministic,
             nb::object from_dlpack) {
            Execution execution;
            execution.stream = reinterpret_cast<Stream>(stream);  // NOLINT(performance-no-int-to-ptr)
            execution.progress = stop_if_interrupted;
            execution.stay_on_host = stay_on_host;
            execution.deterministic = deterministic;
            new (self) Call{std::move(execution), with_statuses, std::move(from_dlpack)};
          },
          nb::arg("with_statuses"), nb::arg("stream") = 0, nb::arg("stay_on_host") = false,
          nb::arg("deterministic") = false, nb::arg("from_dlpack") = nb::none())
      .def("expect", expect);
}

}  // namespace eigentile::python
