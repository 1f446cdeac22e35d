#include "c_api/call.hpp"

#include <algorithm>

#include "algorithms/graph/copy_now.hpp"

namespace eigentile::c_api {
namespace {

static_assert(static_cast<int>(Status::ok) == EIGENTILE_OK &&
              static_cast<int>(Status::non_finite) == EIGENTILE_NON_FINITE_INPUT &&
              static_cast<int>(Status::no_convergence) == EIGENTILE_NUMERICAL_ERROR);

/// A caller with a later header may pass a longer struct, as long as it asks for nothing new.
eigentile_options read_options(const eigentile_options* options) {
  if (options == nullptr) return {};
  constexpr std::size_t longest = 4096;
  if (options->size < sizeof *options || options->size > longest) {
    throw InvalidArgument("the options' `size` must be sizeof(eigentile_options)");
  }
  const auto* bytes = reinterpret_cast<const unsigned char*>(options);
  if (std::any_of(bytes + sizeof *options, bytes + options->size, std::identity())) {
    throw InvalidArgument("an option is set that needs a later release of the library");
  }
  return *options;
}

Index checked_count(Index count) {
  if (count < 0) throw InvalidArgument("`count` cannot be " + std::to_string(count));
  return count;
}

}  // namespace

Call::Call(Index count, const eigentile_array* a, const eigentile_options* options)
    : options_(read_options(options)), a_("a", a, checked_count(count)) {
  if (statuses() != nullptr) statuses_.assign(count, Status::ok);
}

std::optional<Range> Call::subset() const {
  if (!has_subset()) return std::nullopt;
  const Range range{options_.subset_begin, options_.subset_end};
  if (range.begin < 0 || range.begin > range.end || range.end > a_.rows) {
    throw InvalidArgument("the subset " + std::to_string(range.begin) + ":" + std::to_string(range.end) +
                          " is not within " + std::to_string(a_.rows) + " eigenvalues");
  }
  return range;
}

Array Call::input(const char* name, const eigentile_array* array) const {
  const Array checked(name, array, a_.count);
  checked.require_device(a_.device);
  return checked;
}

std::optional<Array> Call::checked_output(const char* name, const eigentile_array* array, std::int32_t type,
                                          Index rows, Index cols) const {
  if (array == nullptr) return std::nullopt;
  const Array checked = input(name, array);
  checked.require_type(type);
  checked.require_shape(rows, cols);
  checked.require_writable();
  return checked;
}

void Call::finish() {
  algorithms::copy_now(copies_, a_.device, execution());
  std::ranges::transform(statuses_, options_.statuses,
                         [](Status status) { return static_cast<eigentile_status>(status); });
}

}  // namespace eigentile::c_api
