// One call of a solver: its options, the checks of its arrays, and the way back into the caller's memory.
#pragma once

#include <eigentile/execution.hpp>
#include <eigentile/status.hpp>
#include <optional>
#include <vector>

#include "c_api/array.hpp"
#include "kernels/elementwise/strided_copy.hpp"

namespace eigentile::c_api {

/// Empty if the caller does not want it.
template <class T>
struct Output : std::optional<Array> {};

class Call {
 public:
  Call(Index count, const eigentile_array* a, const eigentile_options* options);

  const Array& a() const { return a_; }
  Execution execution() const { return {.stream = static_cast<Stream>(options_.stream)}; }
  /// Null unless the caller asked for them.
  Statuses* statuses() { return options_.statuses != nullptr ? &statuses_ : nullptr; }
  bool has_subset() const { return options_.subset_begin != 0 || options_.subset_end != 0; }
  std::optional<Range> subset() const;

  /// An array on the device of `a`.
  Array input(const char* name, const eigentile_array* array) const;

  template <class T>
  Output<T> output(const char* name, const eigentile_array* array, Index rows, Index cols) const {
    return {checked_output(name, array, type_code<T>, rows, cols)};
  }

  /// Has `finish` copy the leading rows and columns of each member into `target`, from its member `first` on.
  template <class T>
  void deliver(const Batch<T>& result, const Output<T>& target, Index first = 0) {
    if (!target || result.elements().size() == 0) return;
    const View<T> member = result[0];
    copies_.push_back({member.data,
                       static_cast<T*>(target->data) + first * target->member_stride,
                       sizeof(T),
                       {{target->rows, member.row_stride, target->row_stride},
                        {target->cols, member.col_stride, target->col_stride},
                        {result.count(), result.elements().rows(), target->member_stride}}});
    results_.push_back(std::make_shared<Batch<T>>(result));
  }

  /// The only step that writes to the caller's memory.
  void finish();

 private:
  std::optional<Array> checked_output(const char* name, const eigentile_array* array, std::int32_t type,
                                      Index rows, Index cols) const;

  const eigentile_options options_;
  const Array a_;
  Statuses statuses_;
  std::vector<kernels::StridedCopy> copies_;
  /// Keeps the sources of the copies alive.
  std::vector<std::shared_ptr<void>> results_;
};

}  // namespace eigentile::c_api
