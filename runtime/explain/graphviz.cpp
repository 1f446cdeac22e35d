#include "runtime/explain/graphviz.hpp"

#include <array>

#include "runtime/data/storage.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::runtime {
namespace {

constexpr std::array stage_colours{"#dbe9f6", "#fde3c8", "#d9efd3", "#f6d6d6",
                                   "#e5dcf1", "#fbf3c4", "#d2eef0"};

/// Graphviz expands backslash sequences and HTML entities in a label.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : valid_utf8(text)) {
    if (c == '"' || c == '\\') result += '\\';
    result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    if (c == '&') result += "amp;";
  }
  return result;
}

}  // namespace

void GraphRecorder::add(const Task& task) {
  const std::lock_guard lock(mutex_);
  nodes_.push_back({codelet_name(task.body->codelet().name()), task.stage, task.critical});
  for (const detail::Access& access : task.body->accesses) {
    if (!is_empty(access)) add_access(access, nodes_.size() - 1);
  }
  nodes_.back().predecessors.erase(nodes_.size() - 1);
}

void GraphRecorder::add_access(const detail::Access& access, std::size_t node) {
  const detail::Block& block = access.block;
  std::map<std::size_t, TileUse>& tiles = matrices_[block.storage];
  std::set<std::size_t>& predecessors = nodes_[node].predecessors;
  const TileGrid& grid = block.storage->tiles();
  grid.for_each(Area::of(block), [&](const TileGrid::Tile& tile) {
    TileUse& use = tiles[grid.number_of(tile)];
    if (use.writer) predecessors.insert(*use.writer);
    if (access.mode == Mode::in) {
      use.readers.push_back(node);
    } else {
      predecessors.insert(use.readers.begin(), use.readers.end());
      use = {node, {}};
    }
  });
}

std::string GraphRecorder::to_dot(const std::string& operation, const std::vector<StageReport>& stages) {
  const std::lock_guard lock(mutex_);
  std::string dot = "digraph {\n  label=\"" + escaped(operation) + "\"\n  fontname=\"sans-serif\"\n" +
                    "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", fontsize=10]\n";
  // Tasks of later stages may have been submitted since `stages` was copied.
  for (std::size_t k = 0; k < nodes_.size() && nodes_[k].stage < stages.size(); ++k) {
    const Node& node = nodes_[k];
    dot += "  " + std::to_string(k) + " [label=\"" + escaped(node.label) + "\\n" +
           escaped(stages[node.stage].name) + "\", fillcolor=\"" +
           stage_colours[node.stage % stage_colours.size()] + "\"" + (node.critical ? ", penwidth=2.5" : "") +
           "]\n";
    for (const std::size_t earlier : node.predecessors) {
      dot += "  " + std::to_string(earlier) + " -> " + std::to_string(k) + "\n";
    }
  }
  return dot + "}\n";
}

}  // namespace eigentile::runtime
