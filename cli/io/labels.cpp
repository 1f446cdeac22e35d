#include "cli/io/labels.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <ranges>
#include <span>

#include "cli/io/text.hpp"

namespace eigentile::io {
namespace {

using Cells = std::span<const Cell>;
using Values = std::vector<double>;

/// Wavelengths and years are at least this large. The entries of a typed matrix seldom are.
constexpr double large_label = 100;

bool is_digits(const Cell& cell) { return parse_count(cell.text).has_value(); }
bool is_fraction(const Cell& cell) { return cell.text.find_first_of(".,") != std::string_view::npos; }
bool has_exponent(const Cell& cell) { return cell.text.find_first_of("eEdD") != std::string_view::npos; }
bool is_whole(double value) { return value == std::floor(value); }
bool is_year(double value) { return value >= 1800 && value <= 2200 && is_whole(value); }

bool names_an_index(std::string_view name) {
  constexpr std::array<std::string_view, 11> names{"id",  "index", "idx", "row", "rowid", "rownames",
                                                   "obs", "no",    "no.", "nr",  "nr."};
  const std::string lower = lower_case(name);
  // pandas and R's readr make up the first two for a column with no name.
  return lower.starts_with("unnamed: ") || lower == "...1" || lower.ends_with("_id") ||
         lower.ends_with(" id") || std::ranges::count(names, lower) > 0;
}

/// A cell that is not a real number gives NaN, which passes none of the tests below.
Values values_of(Cells cells, DecimalMark preferred = DecimalMark::point) {
  const DecimalMark other = preferred == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;
  Values values;
  for (const Cell& cell : cells) {
    values.push_back(parse_real(cell.text, preferred).value_or(parse_real(cell.text, other).value_or(NAN)));
  }
  return values;
}

std::vector<Cell> column_of(std::span<const std::vector<Cell>> rows, std::size_t j) {
  std::vector<Cell> column;
  for (const auto& row : rows) column.push_back(j < row.size() ? row[j] : Cell{});
  return column;
}

/// The cells of all rows but the first, row after row.
std::vector<Cell> cells_below(const TopRows& rows) {
  std::vector<Cell> cells;
  for (const auto& row : std::span(rows).subspan(1)) cells.insert(cells.end(), row.begin(), row.end());
  return cells;
}

bool counts_from(Index start, Cells cells) {
  return std::ranges::all_of(cells, [&](const Cell& cell) { return parse_count(cell.text) == start++; });
}

bool counts_rows(const Values& column) {
  const auto is_next = [](double a, double b) { return b == a + 1; };
  return (column[0] == 0 || column[0] == 1) &&
         std::ranges::adjacent_find(column, std::not_fn(is_next)) == column.end();
}

bool is_monotonic(const Values& values) {
  return std::ranges::adjacent_find(values, std::not_fn(std::less())) == values.end() ||
         std::ranges::adjacent_find(values, std::not_fn(std::greater())) == values.end();
}

bool is_evenly_spaced(const Values& values) {
  if (values.size() < 3) return false;
  const double step = values[1] - values[0];
  const auto is_step = [&](double a, double b) { return std::abs(b - a - step) <= 1e-6 * std::abs(step); };
  return std::ranges::adjacent_find(values, std::not_fn(is_step)) == values.end();
}

/// Whether no value comes within a factor of two of the labels.
bool stand_apart(const Values& labels, const Values& values) {
  const auto range = std::ranges::minmax(labels);
  return std::ranges::all_of(values, [&](double x) { return x < range.min / 2 || x > range.max * 2; });
}

/// What a table's first row shows, beside the rows below it.
struct Signs {
  Signs(const TopRows& rows, DecimalMark mark) {
    const std::vector<Cell> below = cells_below(rows);
    const Values first = values_of(rows[0], mark);
    const Values second = values_of(rows[1], mark);
    const Values rest = values_of(below, mark);
    Values all = first;
    all.insert(all.end(), rest.begin(), rest.end());
    const bool whole = std::ranges::all_of(rows[0], is_digits);

    even = is_evenly_spaced(first);
    // 0,1,2 above 3,4,5 and 6,7,8 is one sequence, with no header.
    sequence = (whole || even || std::ranges::all_of(first, is_year)) && is_monotonic(first) &&
               std::ranges::none_of(rows[0], has_exponent) && !is_evenly_spaced(all);
    from_zero = counts_from(0, rows[0]);
    from_one = counts_from(1, rows[0]);
    even_alone = even && !is_evenly_spaced(second);
    years_alone = std::ranges::all_of(first, is_year) && !std::ranges::all_of(second, is_year);
    quoted_alone =
        whole && std::ranges::all_of(rows[0], &Cell::quoted) && std::ranges::none_of(below, &Cell::quoted);
    large = std::ranges::min(first) >= large_label;
    apart = large && stand_apart(first, rest);
    const auto fractions = whole ? std::ranges::count_if(below, is_fraction) : 0;
    above_fractions = fractions > 0;
    above_mostly_fractions = above_fractions && 2 * fractions >= std::ssize(below);
    mirrored = std::ranges::equal(values_of(column_of(rows, 0), mark), first | std::views::take(rows.size()));
  }

  /// It rises or falls throughout, as labels do, and is written as labels are.
  bool sequence;
  bool from_zero, from_one, even, large, apart;
  /// "Alone": the rows below are not so.
  bool even_alone, years_alone, quoted_alone;
  /// It has whole numbers, and the rows below have some, or mostly, fractions.
  bool above_fractions, above_mostly_fractions;
  /// The first column repeats it, as in a symmetric matrix.
  bool mirrored;
};

}  // namespace

Suspicion suspect_header(const TopRows& rows, Index row_count, DecimalMark mark) {
  if (rows.size() < 2 || rows[0].empty()) return Suspicion::none;
  const Signs row(rows, mark);
  if (row.quoted_alone) return Suspicion::strong;
  if (!row.sequence) return Suspicion::none;
  const Index width = std::ssize(rows[0]);
  if (width == 1) return row.from_zero || row.years_alone ? Suspicion::weak : Suspicion::none;

  const bool square = width == row_count;
  const bool stands_out = row.years_alone || row.apart || (row.large && row.even_alone) ||
                          (row.above_mostly_fractions && (row.even || row.from_zero || row.large)) ||
                          (row.from_zero && width > 2 && !square);
  if (stands_out) {
    // A 2 x 2 matrix is too small to tell.
    return square && (row.mirrored || width == 2) ? Suspicion::weak : Suspicion::strong;
  }
  const bool could_be =
      row.from_zero || (row.above_fractions && (row.from_one || width > 2)) || (row.even_alone && width > 3);
  return could_be ? Suspicion::weak : Suspicion::none;
}

std::optional<std::size_t> find_named_index(const TopRows& rows, const std::vector<Cell>& header) {
  if (rows[0].size() < 2) return std::nullopt;
  for (std::size_t j = 0; j < std::min(header.size(), rows[0].size()); ++j) {
    if (!names_an_index(header[j].text)) continue;
    // In the first column, rows that were sorted or filtered may have left the index in any order.
    const Values column = values_of(column_of(rows, j));
    if (j == 0 ? std::ranges::all_of(column, is_whole) : counts_rows(column)) return j;
  }
  return std::nullopt;
}

bool could_start_with_index(const TopRows& rows, bool has_header) {
  const std::vector<Cell> column = column_of(rows, 0);
  return rows.size() > 2 && rows[0].size() > 1 && std::ranges::all_of(column, is_digits) &&
         counts_rows(values_of(column)) &&
         (has_header || std::ranges::any_of(cells_below(rows), is_fraction));
}

bool starts_with_corner(const TopRows& rows) {
  if (rows.size() < 2 || rows[0].size() < 2 || rows[1].empty()) return false;
  const std::string_view corner = rows[0].front().text;
  const std::vector<Cell> column = column_of(std::span(rows).subspan(1), 0);
  if (!corner.empty()) return names_an_index(corner) && std::ranges::all_of(column, is_digits);
  // An empty corner could also be a missing value, so there must be labels on both sides of it.
  const Cells labels = Cells(rows[0]).subspan(1);
  if (counts_from(0, labels)) return !column.back().text.empty();
  return std::ranges::all_of(column, &Cell::is_words) ||
         (column.size() > 1 && counts_rows(values_of(column)) && is_monotonic(values_of(labels)));
}

}  // namespace eigentile::io
