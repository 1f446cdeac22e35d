#include "cli/reading.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <span>

#include "cli/io/read_matrix.hpp"
#include "cli/print.hpp"

namespace eigentile::cli {
namespace {

using io::Suspicion;

struct Shape {
  std::vector<Index> batch;
  Index rows = 0;
  Index cols = 0;
};

/// Whether a command can take files of these shapes.
using Fits = std::function<bool(const std::vector<Shape>&)>;

struct Source {
  Source(const std::string& path, const io::TextOptions& options, std::string option_prefix)
      : path(path), option_prefix(std::move(option_prefix)), file(io::read_matrix(path, options)) {
    for (const std::string& note : file.notes) print_note(note);
  }

  Shape shape() const {
    return std::visit([](const auto& a) { return Shape{a.shape(), a.rows(), a.cols()}; }, file.array);
  }

  Operand operand() const { return {path, file.array, file.is_vector}; }

  std::string path;
  /// "b-" if its options are --b-header and the like.
  std::string option_prefix;
  io::MatrixFile file;
};

/// Is the first row of a source a header, or one of its columns an index?
struct Question {
  std::size_t source = 0;
  bool about_row = false;
  io::Suspect suspect;
};

std::vector<Question> questions_about(std::span<const Source> sources) {
  std::vector<Question> questions;
  for (std::size_t k = 0; k < sources.size(); ++k) {
    questions.push_back({k, true, sources[k].file.header});
    questions.push_back({k, false, sources[k].file.index});
  }
  std::erase_if(questions, [](const Question& q) { return q.suspect.suspicion == Suspicion::none; });
  return questions;
}

/// A reading answers every question: its bit k is set if the answer to question k is yes.
std::vector<unsigned> fitting_readings(std::span<const Source> sources, std::span<const Question> questions,
                                       const Fits& fits) {
  std::vector<unsigned> readings;
  for (unsigned reading = 0; reading < 1U << questions.size(); ++reading) {
    std::vector<Shape> shapes;
    for (const Source& source : sources) shapes.push_back(source.shape());
    for (std::size_t k = 0; k < questions.size(); ++k) {
      Shape& shape = shapes[questions[k].source];
      if ((reading >> k & 1) != 0) --(questions[k].about_row ? shape.rows : shape.cols);
    }
    if (fits(shapes)) readings.push_back(reading);
  }
  return readings;
}

/// Removes the headers and indices that every fitting reading removes. A strong suspect that remains is an
/// error, and a weak one gets a note if some reading would remove it.
void settle_labels(std::span<Source> sources, const Fits& fits) {
  const std::vector<Question> questions = questions_about(sources);
  const std::vector<unsigned> readings = fitting_readings(sources, questions, fits);
  if (readings.empty()) return;  // the command will say what is wrong with the shapes
  std::string unsettled;
  for (std::size_t k = 0; k < questions.size(); ++k) {
    const Question& question = questions[k];
    Source& source = sources[question.source];
    const std::string subject = source.path + ": " + question.suspect.description;
    const char* labels = question.about_row ? "a header" : "an index";
    const std::string option = source.option_prefix + (question.about_row ? "header" : "index");
    const auto says_yes = [&](unsigned reading) { return (reading >> k & 1) != 0; };
    if (std::ranges::all_of(readings, says_yes)) {
      (question.about_row ? io::drop_header : io::drop_index)(source.file);
      print_note(subject + " is skipped as " + labels + ", since the shape does not fit otherwise");
    } else if (question.suspect.suspicion == Suspicion::strong) {
      unsettled.append(unsettled.empty() ? "" : "\n  ").append(subject).append(" looks like ").append(labels);
      unsettled.append("; pass --").append(option).append(" to skip it, or --no-").append(option);
      unsettled.append(" to read it as data");
    } else if (std::ranges::any_of(readings, says_yes)) {
      print_note(subject + " is read as data; if it is " + labels + (", pass --" + option));
    }
  }
  if (!unsettled.empty()) throw InvalidArgument(unsettled);
}

/// As `fit_right_side` takes them: B has the rows of A, or holds one vector in each row.
bool fits_lstsq(const std::vector<Shape>& shapes) {
  const Shape& a = shapes[0];
  const Shape& b = shapes[1];
  if (a.batch == b.batch && a.rows == b.rows) return true;
  return b.cols == a.rows && (a.batch.empty() ? b.rows == 1 : a.batch == std::vector{b.rows});
}

/// The empty rows that have a row of numbers below them.
std::span<const io::EmptyRow> gaps_in(const Source& source) {
  const auto& empty = source.file.empty_rows;
  return {empty.begin(), std::ranges::find(empty, source.shape().rows, &io::EmptyRow::rows_above)};
}

/// If `other` is a row short because one of its rows is empty, that is no sign of a header in `source`.
void discount_weak_header(Source& source, const Source& other) {
  if (source.file.header.suspicion == Suspicion::weak && gaps_in(other).size() > gaps_in(source).size()) {
    source.file.header = {};
  }
}

/// Empty rows in both files stand for missing observations. Skipping different ones would pair wrong rows.
void require_same_gaps(const Source& a, const Source& b) {
  if (a.file.empty_rows.empty() || b.file.empty_rows.empty() || a.shape().rows != b.shape().rows) return;
  const auto place = &io::EmptyRow::rows_above;
  if (std::ranges::equal(gaps_in(a), gaps_in(b), {}, place, place)) return;
  const auto [in_a, in_b] = std::ranges::mismatch(a.file.empty_rows, b.file.empty_rows, {}, place, place);
  const auto line_text = [](const Source& source, auto row) {
    if (row == source.file.empty_rows.end()) --row;
    return "line " + std::to_string(row->line) + " of " + source.path;
  };
  throw InvalidArgument("the files have empty rows at different places, " + line_text(a, in_a) + " and " +
                        line_text(b, in_b) + ", so their rows cannot be paired; fill those rows in, or " +
                        "delete each from both files");
}

std::array<Source, 2> both_sources(const Arguments& arguments) {
  io::TextOptions right_side_text = arguments.text;
  right_side_text.labels = arguments.right_side_labels;
  return {Source(arguments.matrix_path, arguments.text, ""),
          Source(arguments.right_side_path, right_side_text, "b-")};
}

}  // namespace

Operand read_matrix_operand(const Arguments& arguments) {
  const bool needs_square = arguments.command == Command::eigh || arguments.command == Command::eig;
  Source a(arguments.matrix_path, arguments.text, "");
  settle_labels({&a, 1},
                [&](const auto& shapes) { return !needs_square || shapes[0].rows == shapes[0].cols; });
  return a.operand();
}

std::pair<Operand, Operand> read_pencil_operands(const Arguments& arguments) {
  std::array sources = both_sources(arguments);
  settle_labels(sources, [](const std::vector<Shape>& shapes) {
    const Index order = shapes[0].rows;
    return shapes[0].cols == order && shapes[1].rows == order && shapes[1].cols == order;
  });
  return {sources[0].operand(), sources[1].operand()};
}

std::pair<Operand, Operand> read_lstsq_operands(const Arguments& arguments) {
  std::array sources = both_sources(arguments);
  auto& [a, b] = sources;
  discount_weak_header(a, b);
  discount_weak_header(b, a);
  settle_labels(sources, fits_lstsq);
  require_same_gaps(a, b);
  return {a.operand(), b.operand()};
}

}  // namespace eigentile::cli
