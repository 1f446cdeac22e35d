// eigentile-bench. Each scenario adds its own options or subcommand, and says whether it passed.
#include <CLI/CLI.hpp>
#include <eigentile/error.hpp>
#include <iostream>

#include "bench/matmul/command.hpp"
#include "bench/runtime/gpus_command.hpp"
#include "bench/runtime/trace_command.hpp"
#include "bench/share/command.hpp"
#include "bench/solvers/compare_command.hpp"

namespace {

constexpr int failure = 1;
constexpr int bad_input = 2;

int run(int argc, char** argv) {
  CLI::App app("Times eigentile and its rival on the same Gaussian input, and checks both results.",
               "eigentile-bench");
  bool passed = true;
  eigentile::bench::add_compare_command(app, passed);
  eigentile::bench::add_gpus_command(app, passed);
  eigentile::bench::add_matmul_command(app, passed);
  eigentile::bench::add_share_command(app);
  eigentile::bench::add_trace_command(app);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_input;
  }
  return passed ? 0 : failure;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "eigentile-bench: " << error.what() << '\n';
    return dynamic_cast<const eigentile::InvalidArgument*>(&error) != nullptr ? bad_input : failure;
  }
}
