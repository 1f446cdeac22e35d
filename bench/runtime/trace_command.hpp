// `eigentile-bench trace`: what tracing costs.
#pragma once

namespace CLI {
class App;
}

namespace eigentile::bench {

void add_trace_command(CLI::App& app);

}  // namespace eigentile::bench
