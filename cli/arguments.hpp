// What the user asked for.
#pragma once

#include <eigentile/eigh.hpp>
#include <eigentile/lstsq.hpp>
#include <optional>
#include <string>

#include "cli/io/delimited.hpp"

namespace eigentile::cli {

enum class Command { demo, info, top, eigh, eig, svd, polar, qr, lstsq };
enum class Precision { fp32, fp64 };

struct Arguments {
  Command command = Command::demo;
  std::string matrix_path;
  /// The second file, B, if there is one.
  std::string right_side_path;
  /// For both files, except that its labels are those of A.
  io::TextOptions text;
  io::Labels right_side_labels;
  std::optional<Precision> precision;
  bool values_only = false;
  std::optional<std::string> out;
  bool explain = false;
  std::optional<std::string> graph;
  /// Square U and V, or a square Q.
  bool square_factors = false;
  /// How many of the largest singular triplets, if not all.
  std::optional<Index> triplets;
  /// Its type counts only if there is a B.
  GeneralizedEighOptions eigh;
  LstsqOptions lstsq;
  /// For `top`.
  bool once = false;

  bool needs_vectors() const { return !values_only || out.has_value(); }
};

/// Nothing if --help or --version has been answered. Throws InvalidArgument for a wrong command line.
std::optional<Arguments> parse_arguments(int argc, const char* const* argv);

}  // namespace eigentile::cli
