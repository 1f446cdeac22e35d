#include "algorithms/calls/outputs.hpp"

#include "algorithms/graph/checks.hpp"

namespace eigentile::algorithms {

void Outputs::check(std::size_t number, const Array& given, const Array& wanted, Index least_rows) const {
  const auto refuse = [&](const std::string& why) {
    throw InvalidArgument(std::string(routine_) + ": output " + std::to_string(number) + " " + why);
  };
  const auto text = [](const Array& a) { return shape_text(with_matrix(a.shape(), a.rows, a.cols)); };
  if ((given.rows != wanted.rows && given.rows != least_rows) || given.cols != wanted.cols ||
      !std::ranges::equal(given.axes, wanted.axes, {}, &Axis::extent, &Axis::extent))
    refuse("is " + text(given) + ", but must be " + text(wanted));
  if (given.type != wanted.type) refuse("has the wrong type");
  if (given.device != wanted.device) refuse("must be on the device of the input");
  if (given.conjugated) refuse("cannot be conjugated");
  check_array(given, "output");
}

Array Outputs::add(std::size_t number, Array wanted, Index least_rows, Acceptance accepts) {
  constexpr std::size_t usual_results = 5;
  results_.reserve(usual_results);
  if (wanted.rank == detail::Rank::absent) return results_.emplace_back(std::move(wanted));
  if (!provider_) return results_.emplace_back(new_result(call_, std::move(wanted)));

  std::optional<Array> given = provider_(number, wanted);
  if (given) check(number, *given, wanted, least_rows);
  Array& result = results_.emplace_back(given.value_or(wanted));
  result.rank = wanted.rank;
  const auto overlaps = [&](const Array& input) { return may_overlap(input, result); };
  if (given && result.rows == wanted.rows && accepts(result) && std::ranges::none_of(inputs_, overlaps))
    return result;

  Array stand_in = new_workspace(call_, std::move(wanted));
  workspace_.push_back(stand_in.owner);
  if (given && stand_in.data != nullptr) copies_.push_back(copy_between(stand_in, result));
  return stand_in;
}

std::vector<Array> Outputs::deliver() {
  copy_now(call_, copies_);
  return std::move(results_);
}

}  // namespace eigentile::algorithms
