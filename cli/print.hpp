// Results go to standard output, and everything else to standard error.
#pragma once

#include <string>
#include <string_view>

#include "cli/outcome.hpp"

namespace eigentile::cli {

void print_summary(const Outcome& outcome);
/// One row a line, with the fewest digits that read back as the same number. In a batch, a vector is one
/// line, and an empty line separates matrices.
void print_values(const io::AnyArray& values);
void print_fact(std::string_view name, std::string_view text);
void print_note(std::string_view note);

/// The first and last few entries, of a batch's first member.
std::string preview_text(const io::AnyArray& values);
std::string rounded(double value, int significant_digits);

}  // namespace eigentile::cli
