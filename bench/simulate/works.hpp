// The calls that are timed and simulated.
#pragma once

#include <eigentile/eigentile.hpp>
#include <map>
#include <optional>
#include <string>

#include "algorithms/graph/plan.hpp"

namespace eigentile::simulate {

using Input = View<const double>;

inline constexpr Index member_order = 200;

struct Work {
  void (*call)(const Input&);
  /// If it is one of the tiled solvers, which, and how many squares of vectors it returns.
  std::optional<algorithms::Solver> solver{};
  Index squares_of_vectors = 0;
};

inline void solve_batch(const Input& a) {
  if (!a.device.is_gpu()) throw InvalidArgument("a batch is simulated only with its data on a GPU");
  constexpr Index entries = member_order * member_order;
  eigh(BatchView<const double>{{a.data, member_order, member_order, 1, member_order, a.device},
                               {{a.rows * a.cols / entries, entries}}});
}

inline const std::map<std::string, Work>& works() {
  using algorithms::Solver;
  static const std::map<std::string, Work> all{{"qr", {[](const Input& a) { qr(a, QrMode::r); }, Solver::qr}},
                                               {"eigh", {[](const Input& a) { eigh(a); }, Solver::eigh, 1}},
                                               {"svd", {[](const Input& a) { svd(a); }, Solver::svd, 2}},
                                               {"matmul", {[](const Input& a) { matmul(a, a); }}},
                                               {"batch", {solve_batch}}};
  return all;
}

}  // namespace eigentile::simulate
