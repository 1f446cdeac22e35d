#include "cli/arguments.hpp"

#include <CLI/CLI.hpp>
#include <eigentile/config.hpp>
#include <map>

#include "cli/io/text.hpp"

namespace eigentile::cli {
namespace {

template <class Value>
void add_choice(CLI::App& command, const std::string& name, std::optional<Value>& target,
                const std::map<std::string, Value>& choices, const std::string& description) {
  command
      .add_option_function<std::string>(
          name, [&target, choices](const std::string& choice) { target = choices.at(choice); }, description)
      ->check(CLI::IsMember(choices));
}

/// --NAME and --no-NAME.
void add_switch(CLI::App& command, const std::string& name, std::optional<bool>& target,
                const std::string& if_on, const std::string& if_off) {
  CLI::Option* on = command.add_flag_callback("--" + name, [&target] { target = true; }, if_on);
  command.add_flag_callback("--no-" + name, [&target] { target = false; }, if_off)->excludes(on);
}

void add_label_options(CLI::App& command, const std::string& prefix, const std::string& file,
                       io::Labels& labels) {
  add_switch(command, prefix + "header", labels.header, file + " has a header, even if that is numbers",
             "The first row of numbers in " + file + " is data");
  add_switch(command, prefix + "index", labels.index,
             file + " has an index to skip: the column named as one, or else the first",
             "Every column of numbers in " + file + " is data");
}

Range parse_subset(std::string_view text) {
  const auto colon = text.find(':');
  const auto begin = io::parse_count(text.substr(0, colon));
  const auto end = colon == std::string_view::npos ? std::nullopt : io::parse_count(text.substr(colon + 1));
  if (!begin || !end || *begin > *end) {
    throw InvalidArgument("--subset takes BEGIN:END, such as 0:10 for the ten smallest, not " +
                          io::quote(text));
  }
  return {*begin, *end};
}

CLI::App& add_command(CLI::App& app, Arguments& arguments, Command command, const std::string& name,
                      const std::string& description) {
  return *app.add_subcommand(name, description)->callback([&arguments, command] {
    arguments.command = command;
  });
}

void add_solver_options(CLI::App& command, Arguments& arguments, const std::string& values,
                        const std::string& files) {
  command
      .add_option("A", arguments.matrix_path,
                  "A .mtx, .npy or delimited text file; - is standard input. A .npy file may hold a batch")
      ->required();
  command.add_flag("--values", arguments.values_only, "Print only " + values + ", in full precision");
  command
      .add_option_function<std::string>(
          "--out", [&](const std::string& path) { arguments.out = path; }, "Write " + files + " there")
      ->type_name("DIR");
  command.add_flag("--explain", arguments.explain, "Say where the work ran, why, and where the time went");
  command
      .add_option_function<std::string>(
          "--graph", [&](const std::string& path) { arguments.graph = path; },
          "Write the task graph there, for Graphviz")
      ->type_name("FILE");
  add_choice(command, "--precision", arguments.precision,
             {{"single", Precision::fp32}, {"double", Precision::fp64}},
             "Default: single for a .npy file in single precision, else double");
  add_choice(command, "--delimiter", arguments.text.delimiter,
             {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"bar", '|'}, {"space", ' '}},
             "Of delimited text. Default: detected");
  add_choice(command, "--decimal", arguments.text.decimal_mark,
             {{"point", io::DecimalMark::point}, {"comma", io::DecimalMark::comma}},
             "The decimal mark of delimited text. Default: detected");
  command.add_option("--skip-lines", arguments.text.skip_lines, "Ignore the first N lines of delimited text")
      ->check([](const std::string& text) { return io::parse_count(text) ? "" : "not a number of lines"; })
      ->type_name("N");
  add_label_options(command, "", "A", arguments.text.labels);
}

void add_commands(CLI::App& app, Arguments& arguments) {
  auto& eigh = add_command(app, arguments, Command::eigh, "eigh",
                           "Eigenvalues and eigenvectors of a symmetric or Hermitian matrix");
  add_solver_options(eigh, arguments, "the eigenvalues", "w.npy and v.npy");
  eigh.add_flag_callback(
      "--upper", [&] { arguments.eigh.triangle = Triangle::upper; },
      "Read the upper triangle, not the lower");
  eigh.add_option_function<std::string>(
          "--subset", [&](const std::string& text) { arguments.eigh.subset = parse_subset(text); },
          "Only eigenpairs BEGIN to END - 1, counted from 0 in ascending order")
      ->type_name("BEGIN:END");
  CLI::Option* b =
      eigh.add_option("B", arguments.right_side_path, "A positive definite matrix, for A x = w B x");
  add_label_options(eigh, "b-", "B", arguments.right_side_labels);
  eigh.add_option("--type", arguments.eigh.type, "1 for A x = w B x, 2 for A B x = w x, 3 for B A x = w x")
      ->check(CLI::Range(1, 3))
      ->needs(b);

  auto& eig = add_command(app, arguments, Command::eig, "eig",
                          "Eigenvalues and right eigenvectors of any square matrix");
  add_solver_options(eig, arguments, "the eigenvalues", "w.npy and v.npy");

  auto& svd = add_command(app, arguments, Command::svd, "svd", "Singular value decomposition");
  add_solver_options(svd, arguments, "the singular values", "u.npy, s.npy and vh.npy");
  CLI::Option* full = svd.add_flag("--full", arguments.square_factors, "Square U and V, not thin ones");
  svd.add_option_function<std::string>(
         "--top", [&](const std::string& text) { arguments.triplets = io::parse_count(text); },
         "Only the K largest singular values and their vectors")
      ->check([](const std::string& text) { return io::parse_count(text) ? "" : "not a number of values"; })
      ->type_name("K")
      ->excludes(full);

  auto& polar = add_command(app, arguments, Command::polar, "polar", "Polar decomposition A = U P");
  add_solver_options(polar, arguments, "U", "u.npy and p.npy");

  auto& qr = add_command(app, arguments, Command::qr, "qr", "QR factorisation");
  add_solver_options(qr, arguments, "the diagonal of R", "q.npy and r.npy");
  qr.add_flag("--complete", arguments.square_factors, "A square Q, not the reduced one");

  auto& lstsq = add_command(app, arguments, Command::lstsq, "lstsq", "Least squares: minimise |B - A X|");
  add_solver_options(lstsq, arguments, "the solution", "x.npy");
  lstsq.add_option("B", arguments.right_side_path, "The right-hand sides, one a column")->required();
  add_label_options(lstsq, "b-", "B", arguments.right_side_labels);
  lstsq.add_option_function<double>(
      "--rcond", [&](double rcond) { arguments.lstsq.rcond = rcond; },
      "Singular values up to this times the largest count as zero. By default the rank is "
      "decided on columns scaled to norm one, whatever their units and the number of rows");

  add_command(app, arguments, Command::info, "info", "Show the machine and the CPU budget");
  add_command(app, arguments, Command::top, "top", "Show the processes that share the machine")
      .add_flag("--once", arguments.once, "Print one table and end, as when the output is not a terminal");
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app(
      "Dense QR, eigenvalue and singular value problems on CPUs and GPUs.\n"
      "With no arguments, solves a generated problem whose answer is known.",
      "eigentile");
  app.set_version_flag("--version", "eigentile " + std::string(version));
  app.require_subcommand(0, 1);
  app.footer(
      "Environment:\n"
      "  EIGENTILE_CPU_BUDGET        auto, a number of cores, a percentage, or 0 for GPU only\n"
      "  EIGENTILE_GPUS              auto, all, none, or a list such as 0,2\n"
      "  EIGENTILE_LEDGER            the directory through which processes share the cores, or off\n\n"
      "Exit status: 0 for success, 1 for a numerical or resource failure, 2 for bad input.");
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw InvalidArgument(std::string(error.what()) + " (see --help)");
  }
  return arguments;
}

}  // namespace eigentile::cli
