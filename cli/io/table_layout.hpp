// Finds the numbers in delimited text: the delimiter, and what surrounds the table.
#pragma once

#include <string>
#include <vector>

#include "cli/io/cells.hpp"
#include "cli/io/delimited.hpp"
#include "cli/io/labels.hpp"
#include "cli/io/text.hpp"

namespace eigentile::io {

struct TableLayout {
  char delimiter = ' ';
  /// The title and the header, if any.
  std::vector<Line> heading;
  /// The heading's last line names the columns.
  bool has_header = false;
  /// At least one.
  std::vector<Line> rows;
  std::vector<EmptyRow> empty_rows;
  /// Empty columns at the left, and one of row labels after them.
  std::size_t margin = 0;
  bool has_labels = false;
  /// An index that the user asked to skip, counted among the remaining columns.
  std::optional<std::size_t> index_column;
  /// The delimiter that the rows seemed to have, if a header of one cell showed each to be one number.
  std::optional<char> overruled_delimiter;
  /// A last column of words, such as the classes of a data set.
  bool has_remarks = false;

  /// The cells of `line` that should be numbers.
  std::vector<Cell> cells(const Line& line) const;
  /// Those of enough rows to judge the table by.
  TopRows top_rows() const;
  /// The header's cells above the columns of numbers, or none.
  std::vector<Cell> column_names() const;
};

TableLayout find_table(std::string_view text, const TextOptions& options);

}  // namespace eigentile::io
