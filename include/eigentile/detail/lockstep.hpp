// Several problems of one shape that pass through one task graph together.
//
// The graph and its codelets see only the first member. Every array that they touch has a counterpart for
// each of the others, a fixed distance further on, and each kernel launch covers all members. So the launches
// and the chains of dependent steps cost no more than for one matrix.
#pragma once

#include <cstddef>
#include <cstdint>
#include <eigentile/scalar.hpp>
#include <iterator>
#include <map>

namespace eigentile::detail {

class Lockstep {
 public:
  explicit Lockstep(Index members) : members_(members) {}

  Index members() const { return members_; }

  /// One of the first member's arrays, which overlaps no other, and the bytes from it to the next member's.
  void add(const void* first, std::size_t bytes, Index stride) {
    if (bytes > 0) arrays_[address_of(first)] = {bytes, stride};
  }

  /// Zero for an address in none of the arrays.
  Index stride_at(const void* pointer) const {
    const auto after = arrays_.upper_bound(address_of(pointer));
    if (after == arrays_.begin()) return 0;
    const auto& [first, array] = *std::prev(after);
    return address_of(pointer) - first < array.bytes ? array.stride : 0;
  }

 private:
  struct Extent {
    std::size_t bytes;
    Index stride;
  };

  static std::uintptr_t address_of(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

  Index members_;
  std::map<std::uintptr_t, Extent> arrays_;
};

}  // namespace eigentile::detail
