#include "cli/io/matrix_market.hpp"

#include <initializer_list>
#include <utility>

#include "cli/io/capacity.hpp"
#include "cli/io/number.hpp"
#include "cli/io/text.hpp"

namespace eigentile::io {
namespace {

enum class Format { coordinate, array };
enum class Field { real, complex, pattern };
enum class Symmetry { general, symmetric, hermitian, skew };

struct Header {
  Format format = Format::coordinate;
  Field field = Field::real;
  Symmetry symmetry = Symmetry::general;
  Index rows = 0;
  Index cols = 0;
  /// For the coordinate format.
  Index entries = 0;
  Index size_line = 0;

  std::size_t words_per_value() const { return field == Field::complex ? 2 : field == Field::real ? 1 : 0; }
};

/// A line that is neither blank nor a comment.
struct Record {
  Index line = 0;
  std::vector<std::string_view> words;
};

std::optional<Record> next_record(LineReader& lines) {
  while (const auto line = lines.next()) {
    auto words = split_words(line->text.substr(0, line->text.find('%')));
    if (!words.empty()) return Record{line->number, std::move(words)};
  }
  return std::nullopt;
}

Record require_record(LineReader& lines, std::size_t words, const char* what) {
  auto record = next_record(lines);
  if (!record) throw BadFile(std::string("the file is cut short: it ends where ") + what + " should follow");
  if (record->words.size() != words) {
    throw BadFile(record->line, std::string(what) + " takes " + std::to_string(words) +
                                    " numbers in this file, but the line has " +
                                    std::to_string(record->words.size()));
  }
  return std::move(*record);
}

Line first_filled_line(LineReader& lines) {
  while (const auto line = lines.next()) {
    if (!trim(line->text).empty()) return *line;
  }
  return {.number = 1, .text = ""};
}

/// The banner's words after "%%MatrixMarket", or nothing if the line is no banner.
std::optional<std::vector<std::string_view>> banner_words(std::string_view line) {
  const auto start = line.find_first_not_of("% \t");
  if (!trim(line).starts_with('%') || start == std::string_view::npos) return std::nullopt;
  auto words = split_words(line.substr(start));
  if (lower_case(words.front()) != "matrixmarket") return std::nullopt;
  words.erase(words.begin());
  return words;
}

template <class Value>
Value keyword(Index line, std::string_view word,
              std::initializer_list<std::pair<std::string_view, Value>> choices) {
  std::string known;
  for (const auto& [name, value] : choices) {
    if (lower_case(word) == name) return value;
    known.append(known.empty() ? "" : ", ").append(name);
  }
  throw BadFile(line, quote(word) + " in the banner is none of " + known);
}

Header read_banner(LineReader& lines) {
  const auto [line, text] = first_filled_line(lines);
  const auto words = banner_words(text).value_or(std::vector<std::string_view>{});
  // Some programs sign their files after the four keywords.
  if (words.size() < 4 || lower_case(words[0]) != "matrix") {
    throw BadFile(line, "expected a banner such as '%%MatrixMarket matrix coordinate real general'");
  }
  const Header header{.format = keyword<Format>(
                          line, words[1], {{"coordinate", Format::coordinate}, {"array", Format::array}}),
                      .field = keyword<Field>(line, words[2],
                                              {{"real", Field::real},
                                               {"double", Field::real},
                                               {"integer", Field::real},
                                               {"unsigned-integer", Field::real},
                                               {"complex", Field::complex},
                                               {"pattern", Field::pattern}}),
                      .symmetry = keyword<Symmetry>(line, words[3],
                                                    {{"general", Symmetry::general},
                                                     {"symmetric", Symmetry::symmetric},
                                                     {"hermitian", Symmetry::hermitian},
                                                     {"skew-symmetric", Symmetry::skew}})};
  if (header.format == Format::array && header.field == Field::pattern) {
    throw BadFile(line, "a pattern needs the coordinate format");
  }
  return header;
}

Header read_header(LineReader& lines) {
  Header header = read_banner(lines);
  const Record sizes = require_record(lines, header.format == Format::array ? 2 : 3, "the size");
  const auto size = [&](std::size_t position) {
    if (const auto count = parse_count(sizes.words[position])) return *count;
    throw BadFile(sizes.line, quote(sizes.words[position]) + " is not a size");
  };
  header.size_line = sizes.line;
  header.rows = size(0);
  header.cols = size(1);
  if (header.format == Format::coordinate) header.entries = size(2);
  if (header.symmetry != Symmetry::general && header.rows != header.cols) {
    throw BadFile(sizes.line, "a " + shape_text(header.rows, header.cols) +
                                  " matrix cannot have the symmetry that the banner names");
  }
  return header;
}

double number_at(const Record& record, std::size_t position) {
  const std::string_view word = record.words[position];
  // The format has no commas, so 1,234 could mean either thing.
  const auto value = word.find(',') == std::string_view::npos ? parse_real(word) : std::nullopt;
  if (!value) throw BadFile(record.line, quote(word) + " is not a number");
  return *value;
}

template <class T>
T value_at(const Record& record, std::size_t position) {
  if constexpr (is_complex<T>) {
    return {number_at(record, position), number_at(record, position + 1)};
  } else {
    return number_at(record, position);
  }
}

Index index_at(const Record& record, std::size_t position, Index extent) {
  const auto index = parse_count(record.words[position]);
  if (!index || *index < 1 || *index > extent) {
    throw BadFile(record.line, quote(record.words[position]) + " is not a " +
                                   (position == 0 ? "row" : "column") + " from 1 to " +
                                   std::to_string(extent));
  }
  return *index - 1;
}

template <class T>
void read_coordinates(LineReader& lines, const Header& header, const Matrix<T>& a) {
  for (Index entry = 0; entry < header.entries; ++entry) {
    const Record record = require_record(lines, 2 + header.words_per_value(), "an entry");
    const Index i = index_at(record, 0, a.rows());
    const Index j = index_at(record, 1, a.cols());
    a(i, j) = header.field == Field::pattern ? T{1} : a(i, j) + value_at<T>(record, 2);
    if (header.symmetry == Symmetry::skew && i == j && a(i, j) != T{}) {
      throw BadFile(record.line, "the diagonal of a skew-symmetric matrix must be zero");
    }
    if (header.symmetry != Symmetry::general && i != j && a(j, i) != T{}) {
      throw BadFile(
          record.line,
          "this entry's mirror image is given too; list one triangle, or call the matrix 'general'");
    }
  }
}

template <class T>
void read_array(LineReader& lines, const Header& header, const Matrix<T>& a) {
  for (Index j = 0; j < a.cols(); ++j) {
    const Index first = header.symmetry == Symmetry::general ? 0
                        : header.symmetry == Symmetry::skew  ? j + 1
                                                             : j;
    for (Index i = first; i < a.rows(); ++i) {
      a(i, j) = value_at<T>(require_record(lines, header.words_per_value(), "an entry"), 0);
    }
  }
}

/// Each entry was given on one side of the diagonal, which in practice is not always the lower.
template <class T>
void mirror(const Matrix<T>& a, Symmetry symmetry) {
  const auto image = [&](T value) {
    if constexpr (is_complex<T>) {
      if (symmetry == Symmetry::hermitian) return std::conj(value);
    }
    return symmetry == Symmetry::skew ? -value : value;
  };
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = j + 1; i < a.rows(); ++i) {
      a(i, j) += image(a(j, i));
      a(j, i) = image(a(i, j));
    }
  }
}

template <class T>
Batch<T> read_entries(LineReader& lines, const Header& header) {
  auto a = checked_zeros<T>(header.rows, header.cols);
  if (header.format == Format::coordinate) {
    read_coordinates(lines, header, a);
  } else {
    read_array(lines, header, a);
  }
  if (const auto extra = next_record(lines)) {
    throw BadFile(extra->line, "more entries than line " + std::to_string(header.size_line) + " announces");
  }
  if (header.symmetry != Symmetry::general) mirror(a, header.symmetry);
  return as_batch(a);
}

}  // namespace

bool has_matrix_market_banner(std::string_view text) {
  LineReader lines(text);
  return banner_words(first_filled_line(lines).text).has_value();
}

MatrixFile parse_matrix_market(std::string_view text) {
  LineReader lines(text);
  const Header header = read_header(lines);
  if (header.field == Field::complex) return {read_entries<std::complex<double>>(lines, header)};
  return {read_entries<double>(lines, header)};
}

}  // namespace eigentile::io
