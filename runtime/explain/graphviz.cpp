#include "runtime/explain/graphviz.hpp"

#include <fmt/format.h>

#include <array>

#include "runtime/data/storage.hpp"
#include "runtime/trace/trace_file.hpp"
#include "runtime/trace/wording.hpp"

namespace eigentile::runtime {
namespace {

constexpr std::array stage_colours{"#dbe9f6", "#fde3c8", "#d9efd3", "#f6d6d6",
                                   "#e5dcf1", "#fbf3c4", "#d2eef0"};

/// Graphviz expands HTML entities in a label. Its quotes, backslashes and line breaks are escaped as JSON's.
std::string label_of(std::initializer_list<std::string_view> lines) {
  std::string text;
  for (const std::string_view line : lines) {
    for (const char c : line) {
      text += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
      if (c == '&') text += "amp;";
    }
    text += '\n';
  }
  text.pop_back();
  return trace::json_string(text);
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
  std::string dot = "digraph {\n  label=" + label_of({operation}) + "\n  fontname=\"sans-serif\"\n" +
                    "  node [shape=box, style=\"filled,rounded\", fontname=\"sans-serif\", fontsize=10]\n";
  // Tasks of later stages may have been submitted since `stages` was copied.
  for (std::size_t k = 0; k < nodes_.size() && nodes_[k].stage < stages.size(); ++k) {
    const Node& node = nodes_[k];
    dot += fmt::format(
        "  {} [label={}, fillcolor=\"{}\"{}]\n", k, label_of({node.label, stages[node.stage].name}),
        stage_colours[node.stage % stage_colours.size()], node.critical ? ", penwidth=2.5" : "");
    for (const std::size_t earlier : node.predecessors) dot += fmt::format("  {} -> {}\n", earlier, k);
  }
  return dot + "}\n";
}

}  // namespace eigentile::runtime
