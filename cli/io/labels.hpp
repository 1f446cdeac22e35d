// Judges whether numbers at the edge of a table label its columns or rows, and so are not data.
#pragma once

#include <optional>
#include <vector>

#include "cli/io/cells.hpp"
#include "cli/io/matrix_file.hpp"
#include "cli/io/number.hpp"

namespace eigentile::io {

/// The cells of a table's first rows. There is at least one row.
using TopRows = std::vector<std::vector<Cell>>;

/// How much the first of a table's `row_count` rows looks like a header, as 0,1,2 or 2019,2020,2021 do.
Suspicion suspect_header(const TopRows& rows, Index row_count, DecimalMark mark);

/// The column whose name, such as "id", and whose numbers both are those of an index.
std::optional<std::size_t> find_named_index(const TopRows& rows, const std::vector<Cell>& header);

/// Whether the first column counts the rows and differs in kind from the rest, so that it could be an index.
bool could_start_with_index(const TopRows& rows, bool has_header);

/// Whether the first row is a header of numbers, known by its corner: an empty cell or an index's name.
bool starts_with_corner(const TopRows& rows);

}  // namespace eigentile::io
