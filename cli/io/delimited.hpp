// A matrix as lines of numbers: CSV and its relatives.
#pragma once

#include <optional>
#include <string_view>

#include "cli/io/matrix_file.hpp"
#include "cli/io/number.hpp"

namespace eigentile::io {

/// Whether a table has a header and an index column, even if they are numbers.
struct Labels {
  std::optional<bool> header{};
  std::optional<bool> index{};
};

/// What is not given is worked out from the text.
struct TextOptions {
  /// A space stands for any run of blanks.
  std::optional<char> delimiter{};
  std::optional<DecimalMark> decimal_mark{};
  Index skip_lines = 0;
  Labels labels{};
};

/// In double precision. Every row or column that is left out, other than an empty one or a comment, gets a
/// note. Text that can be read in two ways gets a note if one of them is usual, and is refused if not.
/// Numbers that may be labels stay in the matrix, and are marked as suspects for the caller to settle.
MatrixFile parse_delimited(std::string_view text, const TextOptions& options = {});

}  // namespace eigentile::io
