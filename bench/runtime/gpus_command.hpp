// The subcommand `gpus`: one problem on more and more GPUs, or in less memory.
#pragma once

namespace CLI {
class App;
}

namespace eigentile::bench {

/// Clears `passed` if a result is wrong.
void add_gpus_command(CLI::App& app, bool& passed);

}  // namespace eigentile::bench
