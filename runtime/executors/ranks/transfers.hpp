// The tasks by which a rank sends a rectangle, receives one, or gives up its memory. As tasks they are
// ordered with all others on the same tiles, and find a tile on whichever device wrote it last.
#pragma once

#include "runtime/ranks/round.hpp"

namespace eigentile::runtime {

void submit_send(Graph& graph, Round& round, const Block& block, int peer);
void submit_receive(Graph& graph, Round& round, const Block& block, int peer);
/// For whole tiles of a sparse matrix. `bytes` count as in flight until it has run.
void submit_release(Graph& graph, Round& round, const Block& block, std::size_t bytes);
/// The same, when no task is in flight.
void release_now(const Block& block);

}  // namespace eigentile::runtime
