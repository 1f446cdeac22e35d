// An operation's graph for Graphviz, derived from the access modes as StarPU derives it.
#pragma once

#include <eigentile/execution.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "runtime/place/task.hpp"

namespace eigentile::runtime {

class GraphRecorder {
 public:
  void add(const Task& task);
  std::string to_dot(const std::string& operation, const std::vector<StageReport>& stages);

 private:
  struct Node {
    std::string label;
    std::size_t stage = 0;
    bool critical = false;
    std::set<std::size_t> predecessors{};
  };
  struct TileUse {
    std::optional<std::size_t> writer;
    /// Since the last write.
    std::vector<std::size_t> readers;
  };

  void add_access(const detail::Access& access, std::size_t node);

  std::mutex mutex_;
  std::vector<Node> nodes_;
  /// A weak pointer tells a matrix from a later one at the same address, without keeping its elements.
  std::map<std::weak_ptr<Storage>, std::map<std::size_t, TileUse>, std::owner_less<>> matrices_;
};

}  // namespace eigentile::runtime
