// The default scenario: one process, and a table of rows against the rival.
#pragma once

namespace CLI {
class App;
}

namespace eigentile::bench {

/// Runs at the end of parsing unless a subcommand was given, and clears `passed` if a row fails.
void add_compare_command(CLI::App& app, bool& passed);

}  // namespace eigentile::bench
