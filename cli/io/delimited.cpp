#include "cli/io/delimited.hpp"

#include <algorithm>

#include "cli/io/capacity.hpp"
#include "cli/io/table_layout.hpp"

namespace eigentile::io {
namespace {

bool has_mark(std::string_view text) { return text.find_first_of(".,") != std::string_view::npos; }

/// The first number that only one mark explains decides for the whole file.
DecimalMark guess_decimal_mark(const TableLayout& table) {
  const DecimalMark usual = table.delimiter == ';' ? DecimalMark::comma : DecimalMark::point;
  std::optional<Line> doubtful;
  for (const Line& line : table.rows) {
    if (!has_mark(line.text)) continue;
    for (const Cell& cell : table.cells(line)) {
      if (!has_mark(cell.text)) continue;
      const bool point = parse_complex(cell.text, DecimalMark::point).has_value();
      const bool comma = parse_complex(cell.text, DecimalMark::comma).has_value();
      if (point != comma) return point ? DecimalMark::point : DecimalMark::comma;
      if (point && !doubtful && cell.text.find(static_cast<char>(usual)) == std::string_view::npos) {
        doubtful = Line{line.number, cell.text};
      }
    }
  }
  if (doubtful) {
    throw BadFile(doubtful->number, "the mark in " + quote(doubtful->text) +
                                        " may be a decimal mark or may group thousands; name the decimal "
                                        "mark with --decimal point or --decimal comma");
  }
  return usual;
}

BadFile bad_cell(const TableLayout& table, const Line& line, Index column, const Cell& cell,
                 DecimalMark mark) {
  const std::string place = "cell " + std::to_string(column + 1);
  std::string cause =
      cell.text.empty() ? place + " is empty" : quote(cell.text) + " in " + place + " is not a number";
  if (cell.is_number()) {
    cause += mark == DecimalMark::point ? " in a file with decimal points" : " in a file with decimal commas";
  } else if (line.number == table.rows.front().number &&
             (cell.is_words() || std::ranges::none_of(table.cells(line), &Cell::is_number))) {
    cause += "; if this line is a header, pass --skip-lines " + std::to_string(line.number);
  }
  return {line.number, cause};
}

/// Nothing if T is real and a cell is complex.
template <class T>
std::optional<Matrix<T>> read_cells(const TableLayout& table, DecimalMark mark) {
  auto a = checked_zeros<T>(std::ssize(table.rows), std::ssize(table.cells(table.rows.front())));
  Index i = 0;
  for (const Line& line : table.rows) {
    const auto cells = table.cells(line);
    Index j = 0;
    for (const Cell& cell : cells) {
      const auto value = parse_complex(cell.text, mark);
      if (!value) throw bad_cell(table, line, j, cell, mark);
      if constexpr (is_complex<T>) {
        if (j < a.cols()) a(i, j) = *value;
      } else {
        if (value->imag() != 0) return std::nullopt;
        if (j < a.cols()) a(i, j) = value->real();
      }
      ++j;
    }
    if (j != a.cols()) {
      throw BadFile(line.number, "this row's length is " + std::to_string(j) + ", but that of line " +
                                     std::to_string(table.rows.front().number) + " is " +
                                     std::to_string(a.cols()));
    }
    ++i;
  }
  return a;
}

/// "1,5" on every line: two columns of whole numbers, or one with decimal commas.
bool could_be_one_column(const TableLayout& table) {
  if (table.delimiter != ',') return false;
  if (!table.heading.empty() && table.cells(table.heading.back()).size() > 1) return false;
  return std::ranges::all_of(table.rows, [](const Line& line) {
    return line.text.find('.') == std::string_view::npos && line.text.find(',') != std::string_view::npos &&
           parse_real(trim(line.text), DecimalMark::comma);
  });
}

/// "1 250" on every line: two columns, or one with its thousands set apart.
bool could_be_one_grouped_column(const TableLayout& table) {
  return table.delimiter == ' ' && table.cells(table.rows.front()).size() > 1 &&
         (table.heading.empty() || table.cells(table.heading.back()).size() == 1) &&
         std::ranges::all_of(table.rows, [](const Line& line) { return Cell{trim(line.text)}.is_number(); });
}

std::string line_text(const Line& line) {
  return "line " + std::to_string(line.number) + ": " + quote(trim(line.text));
}

Suspicion suspicion_of_first_row(const TableLayout& table, DecimalMark mark) {
  return suspect_header(table.top_rows(), std::ssize(table.rows), mark);
}

Suspect header_suspect(const TableLayout& table, const TextOptions& options, DecimalMark mark) {
  if (table.has_header || options.labels.header) return {};
  // The lines that the user skips are most likely the header.
  const Suspicion ceiling = options.skip_lines > 0 ? Suspicion::weak : Suspicion::strong;
  return {std::min(suspicion_of_first_row(table, mark), ceiling), line_text(table.rows.front())};
}

Suspect index_suspect(const TableLayout& table, const TextOptions& options) {
  if (options.labels.index) return {};
  const TopRows rows = table.top_rows();
  const std::vector<Cell> names = table.column_names();
  if (const auto column = find_named_index(rows, names)) {
    return {Suspicion::strong, "the column " + quote(names[*column].text), static_cast<Index>(*column)};
  }
  if (table.has_labels || !could_start_with_index(rows, table.has_header)) return {};
  return {Suspicion::weak, "the first column"};
}

std::vector<std::string> notes_on(const TableLayout& table, const TextOptions& options, DecimalMark mark) {
  std::vector<std::string> notes;
  const auto note = [&](const Line& line, const std::string& remark) {
    notes.push_back(line_text(line) + remark);
  };
  const Line& first = table.rows.front();
  for (const Line& line : table.heading) note(line, " is skipped as a heading");
  if (!table.heading.empty() && table.delimiter != ' ' &&
      table.cells(table.heading.back()).size() > table.cells(first).size()) {
    note(table.heading.back(), " has more cells than the rows; the columns with no numbers are left out");
  }
  if (table.has_labels) notes.emplace_back("the first column is skipped as row labels");
  if (table.index_column) notes.emplace_back("the column that is named as an index is skipped");
  if (table.has_remarks) notes.emplace_back("the last column is skipped, as it holds only words");
  if (!options.delimiter && !options.decimal_mark && could_be_one_column(table)) {
    note(first, " is read as two numbers; if it is one, pass --decimal comma");
  }
  if (!options.delimiter && could_be_one_grouped_column(table)) {
    note(first, " is read as several numbers; if it is one, pass --delimiter semicolon");
  }
  if (table.overruled_delimiter) {
    note(
        table.heading.back(),
        std::string(" is one cell, so each line is read as one number; if it is a title, pass --delimiter ") +
            (table.overruled_delimiter == ',' ? "comma" : "space"));
  }
  if (table.has_header && !options.labels.header &&
      suspicion_of_first_row(table, mark) == Suspicion::strong) {
    note(first,
         " is read as data; if it belongs to the header, pass --skip-lines " + std::to_string(first.number));
  }
  return notes;
}

}  // namespace

MatrixFile parse_delimited(std::string_view text, const TextOptions& options) {
  const TableLayout table = find_table(text, options);
  const DecimalMark mark = options.decimal_mark ? *options.decimal_mark : guess_decimal_mark(table);
  MatrixFile file{.array = {},
                  .is_vector = table.cells(table.rows.front()).size() == 1,
                  .notes = notes_on(table, options, mark),
                  .header = header_suspect(table, options, mark),
                  .index = index_suspect(table, options),
                  .empty_rows = table.empty_rows};
  if (const auto real = read_cells<double>(table, mark)) {
    file.array = as_batch(*real);
  } else if (const auto complex = read_cells<std::complex<double>>(table, mark)) {
    file.array = as_batch(*complex);
  }
  return file;
}

}  // namespace eigentile::io
