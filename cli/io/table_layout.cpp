#include "cli/io/table_layout.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace eigentile::io {
namespace {

/// In order of preference: where commas and another sign both split the lines, commas are decimal marks.
constexpr std::array<char, 5> delimiters{';', '\t', '|', ',', ' '};

bool is_empty(std::string_view line) { return line.find_first_not_of(";|,\" \t") == std::string_view::npos; }

bool is_comment(std::string_view line) {
  line = trim(line);
  if (line.starts_with("```")) return true;  // pasted from Markdown
  return line.starts_with('%') || (line.starts_with('#') && !starts_with_spreadsheet_error(line));
}

/// With a digit in it, such as "5 kg", it may be a number that the user wants.
bool is_remark(const Cell& cell) { return cell.is_words() && std::ranges::none_of(cell.text, is_digit); }

/// Whether the cells are several numbers, perhaps after a label or before a remark.
bool is_row_of_numbers(std::string_view line, char delimiter) {
  std::vector<Cell> cells = split_cells(line, delimiter);
  if (cells.size() > 2 && is_remark(cells.back())) cells.pop_back();
  if (cells.size() < 2) return false;
  // 1,5 200,5 is two numbers with decimal commas, and not three with a grouped one among them.
  const auto is_grouped = [](const Cell& cell) {
    return !cell.quoted && cell.text.find(' ') != std::string_view::npos && cell.is_number();
  };
  if (delimiter == ',' && std::ranges::any_of(cells, is_grouped)) return false;
  const Cell& first = cells.front();
  return (first.text.empty() || first.is_number() || first.is_words()) &&
         std::all_of(cells.begin() + 1, cells.end(),
                     [](const Cell& cell) { return cell.text.empty() || cell.is_number(); });
}

/// Goes by the last lines, where no title is in the way.
char guess_delimiter(std::span<const Line> lines, std::optional<DecimalMark> decimal_mark) {
  const auto sample = lines.last(std::min<std::size_t>(lines.size(), 20));
  const auto fitness = [&](char delimiter) -> Index {
    if (delimiter == ',' && decimal_mark == DecimalMark::comma) return -1;
    const Index rows = std::ranges::count_if(
        sample, [&](const Line& line) { return is_row_of_numbers(line.text, delimiter); });
    const std::string_view last = sample.back().text;
    const bool in_last = split_cells(last, delimiter).size() > 1 || trim(last).ends_with(delimiter);
    // One line alone may be a title such as "Run 3" above a single column.
    return in_last ? 1 + rows : rows > 1 ? rows : 0;
  };
  return std::ranges::max(delimiters, {}, fitness);
}

/// A line as wide as the table that has any number in it is a row, so that a slip there is not skipped.
bool is_heading(const std::vector<Cell>& cells, std::size_t table_width) {
  if (std::ranges::any_of(cells, &Cell::is_number)) return cells.size() != table_width && cells[0].is_words();
  return std::ranges::any_of(cells, &Cell::is_words);
}

template <class Predicate>
bool every_row(const TableLayout& table, Predicate holds) {
  return std::ranges::all_of(table.rows, [&](const Line& line) {
    const auto cells = table.cells(line);
    return cells.size() > 1 && holds(cells);
  });
}

/// Whether the heading ends in a line with a cell for each column. R gives the row labels none.
bool ends_in_header(const TableLayout& table) {
  if (table.heading.empty()) return false;
  const std::size_t names = table.cells(table.heading.back()).size();
  const auto row = table.cells(table.rows.front());
  return names >= row.size() ||
         (names + 1 == row.size() && names > 1 && (row[0].quoted || row[0].is_words()));
}

/// Under a header of one cell, 1,5 or 1 250 on each line is one number.
bool is_one_column(const TableLayout& table, std::optional<DecimalMark> mark) {
  if (table.heading.empty() || (table.delimiter != ',' && table.delimiter != ' ')) return false;
  const Line& header = table.heading.back();
  // A title is set off by an empty line, or padded with delimiters to the table's width.
  if (header.number + 1 != table.rows.front().number || trim(header.text).ends_with(',')) return false;
  const auto is_one_number = [&](const Line& line) {
    return mark ? parse_real(trim(line.text), *mark).has_value() : Cell{trim(line.text)}.is_number();
  };
  const auto is_split = [&](const Line& line) { return table.cells(line).size() > 1; };
  return !is_split(header) && std::ranges::all_of(table.rows, is_one_number) &&
         std::ranges::any_of(table.rows, is_split);
}

/// Moves a header of numbers from the rows to the heading, if the user or its corner says that it is one.
void find_header(TableLayout& table, std::optional<bool> stated) {
  table.has_header = ends_in_header(table);
  if (!(stated.value_or(false) && !table.has_header) &&
      !(stated.value_or(true) && starts_with_corner(table.top_rows()))) {
    return;
  }
  if (table.rows.size() == 1) throw BadFile(table.rows.front().number, "there is no row below this header");
  table.heading.push_back(table.rows.front());
  table.rows.erase(table.rows.begin());
  table.has_header = true;
}

bool has_row_names(const TableLayout& table) {
  return table.rows.size() > 1 && every_row(table, [](const auto& cells) { return cells[0].is_words(); });
}

bool has_unnamed_index(const TableLayout& table) {
  if (table.heading.empty()) return false;
  const auto header = table.cells(table.heading.back());
  const std::size_t width = table.cells(table.rows.front()).size();
  // An index under an empty corner, from pandas or R's write.csv.
  if (width > 1 && header.size() == width) return header.front().text.empty();
  // An index in quotes with no header of its own, from R's write.table.
  return header.size() + 1 == width && every_row(table, [](const auto& cells) {
           return cells[0].quoted && parse_count(cells[0].text) && !cells[1].quoted;
         });
}

void find_row_labels(TableLayout& table, std::optional<bool> stated) {
  table.has_labels = has_row_names(table) || (stated.value_or(true) && has_unnamed_index(table));
  if (!stated.value_or(false)) return;
  // There may be both: pandas puts a new index before the old one when it saves a table that it has read.
  table.index_column = find_named_index(table.top_rows(), table.column_names());
  if (table.has_labels || table.index_column) return;
  if (table.cells(table.rows.front()).size() < 2) {
    throw BadFile(table.rows.front().number, "there is no column beside the index");
  }
  table.has_labels = true;
}

/// The empty lines below the heading that stand for rows. Only in a single column is a blank line one.
std::vector<EmptyRow> find_empty_rows(const TableLayout& table, std::span<const Line> empty_lines) {
  const bool one_column = split_cells(table.rows.front().text, table.delimiter).size() == 1;
  const Index start =
      table.heading.empty() ? 0 : (table.has_header ? table.heading.back() : table.rows[0]).number;
  std::vector<EmptyRow> found;
  for (const Line& line : empty_lines) {
    if (line.number < start || (!one_column && line.text.find_first_not_of(' ') == std::string_view::npos))
      continue;
    found.push_back({line.number, std::ranges::lower_bound(table.rows, line.number, {}, &Line::number) -
                                      table.rows.begin()});
  }
  return found;
}

}  // namespace

std::vector<Cell> TableLayout::cells(const Line& line) const {
  auto all = split_cells(line.text, delimiter);
  const std::size_t skipped = std::min(all.size(), margin + (has_labels ? 1 : 0));
  all.erase(all.begin(), all.begin() + static_cast<std::ptrdiff_t>(skipped));
  if (index_column && *index_column < all.size())
    all.erase(all.begin() + static_cast<std::ptrdiff_t>(*index_column));
  if (has_remarks && !all.empty()) all.pop_back();
  return all;
}

TopRows TableLayout::top_rows() const {
  TopRows top;
  for (const Line& line : std::span(rows).first(std::min<std::size_t>(rows.size(), 100)))
    top.push_back(cells(line));
  return top;
}

std::vector<Cell> TableLayout::column_names() const {
  if (!has_header) return {};
  auto names = cells(heading.back());
  if (names.size() < cells(rows.front()).size()) names.clear();  // no telling which belongs to which column
  return names;
}

TableLayout find_table(std::string_view text, const TextOptions& options) {
  std::vector<Line> lines;
  std::vector<Line> empty_lines;
  std::optional<char> delimiter = options.delimiter;
  LineReader reader(text);
  while (const auto line = reader.next()) {
    if (line->number <= options.skip_lines || is_comment(line->text)) continue;
    if (is_empty(line->text)) {
      empty_lines.push_back(*line);
    } else if (lines.empty() && line->text.size() == 5 && line->text.starts_with("sep=")) {  // Excel's hint
      delimiter = delimiter.value_or(line->text.back());
    } else {
      lines.push_back(*line);
    }
  }
  if (lines.empty()) throw BadFile("there are no numbers in this file");

  TableLayout table;
  table.delimiter = delimiter ? *delimiter : guess_delimiter(lines, options.decimal_mark);
  const auto last = table.cells(lines.back());
  // Not the last line's width, which may be that of a footer or of a row that was cut short.
  const std::size_t width = std::max(last.size(), table.cells(lines[lines.size() / 2]).size());
  const auto first_row =
      std::ranges::find_if_not(lines, [&](const Line& line) { return is_heading(table.cells(line), width); });
  if (first_row == lines.end()) {
    throw BadFile(lines.back().number,
                  quote(lines.back().text) + " is not a row of numbers, nor is any before it");
  }
  table.heading.assign(lines.begin(), first_row);
  table.rows.assign(first_row, lines.end());
  if (!delimiter && is_one_column(table, options.decimal_mark)) {
    table.overruled_delimiter = std::exchange(table.delimiter, '\t');
  }
  find_header(table, options.labels.header);
  table.empty_rows = find_empty_rows(table, empty_lines);
  while (every_row(table, [](const auto& cells) { return cells[0].text.empty(); })) ++table.margin;
  find_row_labels(table, options.labels.index);
  table.has_remarks =
      table.rows.size() > 1 && every_row(table, [](const auto& cells) { return is_remark(cells.back()); });
  return table;
}

}  // namespace eigentile::io
