// The calls that are timed and simulated.
#pragma once

#include <eigentile/eigentile.hpp>
#include <map>
#include <string>

namespace eigentile::simulate {

using Input = View<const double>;

inline constexpr Index member_order = 200;

struct Work {
  void (*call)(const Input&);
  /// Whether it is one of the tiled solvers, whose tasks depend on the number of GPUs.
  bool is_tiled = false;
};

inline void solve_batch(const Input& a) {
  if (!a.device.is_gpu()) throw InvalidArgument("a batch is simulated only with its data on a GPU");
  constexpr Index entries = member_order * member_order;
  eigh(BatchView<const double>{{a.data, member_order, member_order, 1, member_order, a.device},
                               {{a.rows * a.cols / entries, entries}}});
}

inline const std::map<std::string, Work>& works() {
  static const std::map<std::string, Work> all{{"qr", {[](const Input& a) { qr(a, QrMode::r); }, true}},
                                               {"eigh", {[](const Input& a) { eigh(a); }, true}},
                                               {"svd", {[](const Input& a) { svd(a); }, true}},
                                               {"matmul", {[](const Input& a) { matmul(a, a); }}},
                                               {"batch", {solve_batch}}};
  return all;
}

}  // namespace eigentile::simulate
