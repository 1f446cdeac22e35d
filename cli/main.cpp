// The command line. See docs/command-line.md.
#include <algorithm>
#include <exception>
#include <iostream>
#include <new>
#include <utility>

#include "cli/demo.hpp"
#include "cli/info.hpp"
#include "cli/print.hpp"
#include "cli/reading.hpp"
#include "cli/solve.hpp"
#include "cli/top.hpp"

namespace eigentile::cli {
namespace {

constexpr int failure_status = 1;
constexpr int bad_input_status = 2;

Outcome solve(const Arguments& arguments) {
  switch (arguments.command) {
    case Command::eigh: {
      if (arguments.right_side_path.empty()) return run_eigh(read_matrix_operand(arguments), arguments);
      auto [a, b] = read_pencil_operands(arguments);
      return run_generalized_eigh(std::move(a), std::move(b), arguments);
    }
    case Command::eig: return run_eig(read_matrix_operand(arguments), arguments);
    case Command::svd: return run_svd(read_matrix_operand(arguments), arguments);
    case Command::polar: return run_polar(read_matrix_operand(arguments), arguments);
    case Command::qr: return run_qr(read_matrix_operand(arguments), arguments);
    case Command::lstsq: {
      auto [a, b] = read_lstsq_operands(arguments);
      return run_lstsq(std::move(a), std::move(b), arguments);
    }
    default: return run_demo();
  }
}

void solve_and_show(const Arguments& arguments) {
  // Before the solve, which may take long.
  std::optional<io::OutputDirectory> out;
  if (arguments.out) out.emplace(*arguments.out);
  std::optional<io::OutputFile> graph;
  if (arguments.graph) graph.emplace(*arguments.graph);

  const Outcome outcome = solve(arguments);
  const bool accurate = std::ranges::all_of(outcome.ratios, &Ratio::passes);
  // Files first: printing ends the program if its reader has gone, as `head` does.
  if (out && accurate) out->write(outcome.arrays);
  if (graph) graph->write(outcome.report.graph);
  if (arguments.values_only) {
    print_values(outcome.values);
  } else {
    print_summary(outcome);
  }
  if (arguments.explain) (arguments.values_only ? std::cerr : std::cout << '\n') << to_string(outcome.report);
  if (!accurate) throw NumericalError("the result fails its accuracy check");
}

void run(int argc, const char* const* argv) {
  if (const auto arguments = parse_arguments(argc, argv)) {
    if (arguments->command == Command::info) {
      print_info();
    } else if (arguments->command == Command::top) {
      show_top(arguments->once);
    } else {
      solve_and_show(*arguments);
    }
  }
  if (!std::cout.flush()) throw ResourceError("cannot write to standard output");
}

int fail(int status, const char* cause) {
  std::cerr << "eigentile: " << cause << '\n';
  return status;
}

}  // namespace
}  // namespace eigentile::cli

int main(int argc, char** argv) {
  using namespace eigentile::cli;
  try {
    run(argc, argv);
    return 0;
  } catch (const eigentile::InvalidArgument& error) {
    return fail(bad_input_status, error.what());
  } catch (const std::bad_alloc&) {
    return fail(failure_status, "out of memory");
  } catch (const std::exception& error) {
    return fail(failure_status, error.what());
  }
}
