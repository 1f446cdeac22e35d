#include "c_api/call.hpp"

#include <algorithm>
#include <cstring>

namespace eigentile::c_api {
namespace {

static_assert(sizeof(Status) == sizeof(eigentile_status) && static_cast<int>(Status::ok) == EIGENTILE_OK &&
              static_cast<int>(Status::non_finite) == EIGENTILE_NON_FINITE_INPUT &&
              static_cast<int>(Status::no_convergence) == EIGENTILE_NUMERICAL_ERROR &&
              static_cast<int>(Status::stalled) == EIGENTILE_RESOURCE_ERROR &&
              static_cast<int>(Status::not_positive_definite) == EIGENTILE_NOT_POSITIVE_DEFINITE &&
              static_cast<int>(Status::singular) == EIGENTILE_SINGULAR_MATRIX);

/// A caller with an earlier header passes a shorter struct. One with a later header may pass a longer one, as
/// long as it asks for nothing new.
eigentile_options read_options(const eigentile_options* options) {
  if (options == nullptr) return {};
  constexpr std::size_t shortest = offsetof(eigentile_options, device_statuses);
  constexpr std::size_t longest = 4096;
  if (options->size < shortest || options->size > longest) {
    throw InvalidArgument("the options' `size` must be sizeof(eigentile_options)");
  }
  eigentile_options known{};
  const std::size_t shared = std::min(options->size, sizeof known);
  const auto* bytes = reinterpret_cast<const unsigned char*>(options);
  std::memcpy(&known, bytes, shared);
  if (std::any_of(bytes + shared, bytes + options->size, std::identity()) ||
      (known.flags & ~std::uint64_t{EIGENTILE_NO_WAIT}) != 0) {
    throw InvalidArgument("an option is set that needs a later release of the library");
  }
  return known;
}

Index checked_count(Index count) {
  if (count < 0) throw InvalidArgument("`count` cannot be " + std::to_string(count));
  return count;
}

}  // namespace

Call::Call(Index count, const eigentile_array* a, const eigentile_options* options)
    : options_(read_options(options)), count_(checked_count(count)), a_("a", a, count), inputs_{a_.get()} {
  if (a_.get().type == detail::Type::index) a_.reject("must hold floating-point numbers");
}

void Call::require_square() const {
  if (a().rows != a().cols) a_.reject("must be square");
}

void Call::add_b(const eigentile_array* b, Index rows) {
  const NamedArray checked("b", b, count_);
  checked.require_device(a().device);
  checked.require_shape(rows, checked.get().cols);
  checked.require_type(a().type);
  inputs_.push_back(checked.get());
}

std::optional<Range> Call::take_subset(const char* values) {
  const Range range{std::exchange(options_.subset_begin, 0), std::exchange(options_.subset_end, 0)};
  if (range.begin == 0 && range.end == 0) return std::nullopt;
  if (range.begin < 0 || range.begin > range.end || range.end > least_side()) {
    throw InvalidArgument("the subset " + std::to_string(range.begin) + ":" + std::to_string(range.end) +
                          " is not within " + std::to_string(least_side()) + " " + values);
  }
  return range;
}

void Call::run(std::string_view routine, const detail::Options& options,
               std::initializer_list<Named> outputs) {
  if (options_.subset_begin != 0 || options_.subset_end != 0)
    throw InvalidArgument("only eigh, eigvalsh, svd and svdvals take a subset");
  const bool is_product = routine == "matmul";
  if (is_product && options_.device_statuses != nullptr)
    throw InvalidArgument("matmul has no `device_statuses`");
  const auto provide = [&](std::size_t number, const detail::Array& wanted) -> std::optional<detail::Array> {
    if (number == outputs.size()) {
      detail::Array statuses = wanted;
      statuses.data = options_.device_statuses;
      return statuses;
    }
    const auto [name, array] = outputs.begin()[number];
    if (array == nullptr) return std::nullopt;
    const NamedArray checked(name, array, count_);
    checked.require_device(wanted.device);
    checked.require_type(wanted.type);
    // R has no rows of zeros here, even beside the square Q.
    checked.require_shape(routine == "qr" && number == 1 ? least_side() : wanted.rows, wanted.cols);
    checked.require_writable();
    return checked.get();
  };

  Statuses statuses;
  const bool wants_statuses = options_.statuses != nullptr;
  detail::solve(
      {routine, options, options_.device_statuses != nullptr}, inputs_,
      {.stream = static_cast<Stream>(options_.stream), .wait = (options_.flags & EIGENTILE_NO_WAIT) == 0},
      wants_statuses ? &statuses : nullptr, provide);
  if (!wants_statuses) return;
  statuses.resize(count_, Status::ok);
  std::ranges::transform(statuses, options_.statuses,
                         [](Status status) { return static_cast<eigentile_status>(status); });
}

}  // namespace eigentile::c_api
