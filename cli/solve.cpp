#include "cli/solve.hpp"

#include <algorithm>
#include <numeric>

#include "cli/print.hpp"
#include "cli/progress_line.hpp"

namespace eigentile::cli {
namespace {

using io::member_of;

/// One command on one matrix or batch, and what it has to show so far.
class Run {
 public:
  Run(const std::string& command, const std::string& values_name, Operand& a, const Arguments& arguments)
      : arguments(arguments), command_(command), name_(a.name), shape_(a.batch_shape()) {
    if (arguments.precision) convert(a, *arguments.precision);
    require_finite(a);
    outcome.title = command + " of " + describe(a);
    outcome.values_name = values_name;
  }

  /// Makes the library call with progress shown, and records how it ran.
  auto solve(const auto& call) {
    ProgressLine progress(command_);
    try {
      auto result = call(Execution{.progress = [&](double done) { progress.update(done); },
                                   .record_graph = arguments.graph.has_value()});
      outcome.seconds = progress.elapsed_seconds();
      outcome.report = last_report();
      return result;
    } catch (const NumericalError& error) {
      if (!error.member() || shape_.empty()) throw;
      throw NumericalError(name_ + ": matrix " + io::index_text(shape_, *error.member()) + ": " +
                           error.what());
    }
  }

  /// Keeps the worst of `ratios_of(k)` over all members.
  void check(Index count, const std::function<std::vector<Ratio>(Index)>& ratios_of) {
    if (arguments.values_only) return;
    for (Index k = 0; k < count; ++k) {
      std::vector<Ratio> ratios = ratios_of(k);
      for (Ratio& ratio : ratios) ratio.member = shape_.empty() ? "" : io::index_text(shape_, k);
      keep_worst(outcome.ratios, ratios);
    }
  }

  const Arguments& arguments;
  Outcome outcome;

 private:
  std::string command_;
  std::string name_;
  std::vector<Index> shape_;
};

template <class T>
void solve_eigh(Run& run, const Batch<T>& a) {
  const EighOptions options{run.arguments.eigh.triangle, run.arguments.eigh.subset};
  const auto result = run.solve([&](const Execution& execution) {
    return run.arguments.needs_vectors() ? eigh(a, options, execution)
                                         : Eigh<T, Batch>{eigvalsh(a, options, execution), {}};
  });
  run.outcome.values = result.values;
  run.outcome.arrays = {{"w.npy", result.values, true}, {"v.npy", result.vectors}};
  run.check(a.count(), [&](Index k) {
    return eigh_ratios<T>(member_of(a, k), {member_of(result.values, k), member_of(result.vectors, k)});
  });
}

template <class T>
void solve_generalized_eigh(Run& run, const Batch<T>& a, const Operand& metric) {
  const auto& b = std::get<Batch<T>>(metric.array);
  const GeneralizedEighOptions& options = run.arguments.eigh;
  const auto result = run.solve([&](const Execution& execution) {
    return run.arguments.needs_vectors() ? eigh(a, b, options, execution)
                                         : Eigh<T, Batch>{eigvalsh(a, b, options, execution), {}};
  });
  run.outcome.facts = {{"B", describe(metric)}};
  run.outcome.values = result.values;
  run.outcome.arrays = {{"w.npy", result.values, true}, {"v.npy", result.vectors}};
  run.check(a.count(), [&](Index k) {
    return std::vector{pencil_ratio<T>(member_of(a, k), member_of(b, k), options.type,
                                       {member_of(result.values, k), member_of(result.vectors, k)})};
  });
}

template <class R>
io::AnyArray real_parts(const Batch<std::complex<R>>& any_order) {
  const Batch<std::complex<R>> z = io::with_column_major_members(any_order);
  Batch<R> parts(z.shape(), z.rows(), z.cols());
  std::ranges::transform(z.elements(), parts.elements().begin(), [](auto value) { return value.real(); });
  return parts;
}

template <class T>
void solve_eig(Run& run, const Batch<T>& a) {
  const auto result = run.solve([&](const Execution& execution) {
    return run.arguments.needs_vectors() ? eig(a, execution) : Eig<T, Batch>{eigvals(a, execution), {}};
  });
  // As in NumPy, real input with only real eigenvalues has real results.
  const bool real = !is_complex<T> && std::ranges::all_of(result.values.elements(),
                                                          [](auto value) { return value.imag() == 0; });
  run.outcome.values = real ? real_parts(result.values) : result.values;
  run.outcome.arrays = {{"w.npy", run.outcome.values, true},
                        {"v.npy", real ? real_parts(result.vectors) : result.vectors}};
  run.check(a.count(), [&](Index k) {
    return eig_ratios<T>(member_of(a, k), {member_of(result.values, k), member_of(result.vectors, k)});
  });
}

template <class T>
void solve_svd(Run& run, const Batch<T>& a) {
  const SvdMode mode = run.arguments.square_factors ? SvdMode::full : SvdMode::thin;
  const auto result = run.solve([&](const Execution& execution) {
    const std::optional<Index> count = run.arguments.triplets;
    if (run.arguments.needs_vectors())
      return count ? svd(a, Top(*count), execution) : svd(a, mode, execution);
    return Svd<T, Batch>{{}, count ? svdvals(a, Top(*count), execution) : svdvals(a, execution), {}};
  });
  run.outcome.values = result.s;
  run.outcome.arrays = {{"u.npy", result.u}, {"s.npy", result.s, true}, {"vh.npy", result.vh}};
  run.check(a.count(), [&](Index k) {
    return svd_ratios<T>(member_of(a, k),
                         {member_of(result.u, k), member_of(result.s, k), member_of(result.vh, k)});
  });
}

template <class T>
void solve_polar(Run& run, const Batch<T>& a) {
  const auto result = run.solve([&](const Execution& execution) { return polar(a, execution); });
  run.outcome.values = result.u;
  run.outcome.arrays = {{"u.npy", result.u}, {"p.npy", result.p}};
  run.check(a.count(), [&](Index k) {
    return polar_ratios<T>(member_of(a, k), {member_of(result.u, k), member_of(result.p, k)});
  });
}

template <class T>
void solve_qr(Run& run, const Batch<T>& a) {
  const QrMode with_q = run.arguments.square_factors ? QrMode::complete : QrMode::reduced;
  const auto result = run.solve([&](const Execution& execution) {
    return qr(a, run.arguments.needs_vectors() ? with_q : QrMode::r, execution);
  });
  const Batch<Real<T>> diagonals(a.shape(), std::min(a.rows(), a.cols()), 1);
  for (Index k = 0; k < a.count(); ++k) {
    for (Index i = 0; i < diagonals.rows(); ++i) diagonals[k](i, 0) = std::real(result.r[k](i, i));
  }
  run.outcome.values = diagonals;
  run.outcome.arrays = {{"q.npy", result.q}, {"r.npy", result.r}};
  run.check(a.count(), [&](Index k) {
    return qr_ratios<T>(member_of(a, k), {member_of(result.q, k), member_of(result.r, k)});
  });
}

std::string rank_text(const Matrix<Index>& ranks, Index full_rank) {
  if (ranks.size() == 0) return "none";
  const auto [least, most] = std::ranges::minmax(ranks);
  return std::to_string(least) + (least < most ? " to " + std::to_string(most) : "") + " of " +
         std::to_string(full_rank);
}

/// A fit with dependent columns looks like any other, so the user is told even under --values.
void note_lowered_rank(const Batch<Index>& ranks, Index full_rank, const Arguments& arguments) {
  const Matrix<Index>& all = ranks.elements();
  const auto is_lowered = [&](Index rank) { return rank < full_rank; };
  const Index* first = std::ranges::find_if(all, is_lowered);
  if (first == all.end()) return;
  std::string note = arguments.matrix_path + ": the rank is lowered to " + std::to_string(*first) + " of " +
                     std::to_string(full_rank);
  if (!ranks.shape().empty()) {
    note += " in matrix " + io::index_text(ranks.shape(), first - all.begin());
    if (const auto others = std::ranges::count_if(all, is_lowered) - 1; others > 0) {
      note += ", and lowered in " + std::to_string(others) + " more";
    }
  }
  print_note(
      note +
      (arguments.lstsq.rcond ? ", by --rcond" : ", as columns depend on each other to within rounding") +
      "; X is the solution of least norm");
}

/// The library's own sums exist only for tall matrices, and only in the precision of the solve.
template <class T>
Fact sums_of_squares_fact(const Batch<T>& a, const Batch<T>& b, const Batch<T>& x) {
  const Batch<double> sums(a.shape(), b.cols(), 1);
  for (Index k = 0; k < a.count(); ++k) {
    const auto own = residual_sums_of_squares(member_of(a, k), member_of(b, k), member_of(x, k));
    for (Index j = 0; j < b.cols(); ++j) sums[k](j, 0) = own[j];
  }
  std::string text =
      preview_text(sums) + " = residual sum of squares" + (b.cols() > 1 ? " of each column" : "");
  if (a.count() > 1) {
    text +=
        "; " + rounded(std::reduce(sums.elements().begin(), sums.elements().end()), 6) + " for all matrices";
  }
  return {"RSS", text};
}

template <class T>
void solve_lstsq(Run& run, const Batch<T>& a, const Operand& right_side) {
  const auto& b = std::get<Batch<T>>(right_side.array);
  const LstsqOptions& options = run.arguments.lstsq;
  const auto result = run.solve([&](const Execution& execution) { return lstsq(a, b, options, execution); });
  const Matrix<Index>& ranks = result.rank.elements();
  const Index full_rank = std::min(a.rows(), a.cols());
  run.outcome.facts = {{"right side", describe(right_side)}, {"rank", rank_text(ranks, full_rank)}};
  note_lowered_rank(result.rank, full_rank, run.arguments);
  if (!run.arguments.values_only) run.outcome.facts.push_back(sums_of_squares_fact(a, b, result.x));
  run.outcome.values = result.x;
  run.outcome.arrays = {{"x.npy", result.x, right_side.is_vector}};
  run.check(a.count(), [&](Index k) {
    Ratio ratio = lstsq_ratio(member_of(a, k), member_of(b, k), member_of(result.x, k));
    // A solution that the user has truncated is not meant to be the minimum.
    if (options.rcond && ranks[k] < full_rank) ratio.limit.reset();
    return std::vector{ratio};
  });
}

/// It checks b as `Run` will a.
void give_one_type(Operand& a, Operand& b, const Arguments& arguments) {
  const Precision precision = arguments.precision.value_or(std::max(a.precision(), b.precision()));
  convert(a, precision, b.has_complex_elements());
  convert(b, precision, a.has_complex_elements());
  require_finite(b);
}

}  // namespace

Outcome run_eigh(Operand a, const Arguments& arguments) {
  require_square(a, "eigh");
  make_hermitian(a, arguments.eigh.triangle);
  Run run("eigh", "eigenvalues", a, arguments);
  std::visit([&](const auto& array) { solve_eigh(run, array); }, a.array);
  return run.outcome;
}

Outcome run_generalized_eigh(Operand a, Operand b, const Arguments& arguments) {
  for (const Operand* operand : {&a, &b}) {
    require_square(*operand, "eigh");
    make_hermitian(*operand, arguments.eigh.triangle);
  }
  if (a.rows() != b.rows() || a.batch_shape() != b.batch_shape())
    throw InvalidArgument("eigh needs A and B of one size, but has " + describe(a) + "; and " + describe(b));
  give_one_type(a, b, arguments);
  Run run("eigh", "eigenvalues", a, arguments);
  std::visit([&](const auto& array) { solve_generalized_eigh(run, array, b); }, a.array);
  return run.outcome;
}

Outcome run_eig(Operand a, const Arguments& arguments) {
  require_square(a, "eig");
  Run run("eig", "eigenvalues", a, arguments);
  std::visit([&](const auto& array) { solve_eig(run, array); }, a.array);
  return run.outcome;
}

Outcome run_svd(Operand a, const Arguments& arguments) {
  Run run("svd", "singular values", a, arguments);
  std::visit([&](const auto& array) { solve_svd(run, array); }, a.array);
  return run.outcome;
}

Outcome run_polar(Operand a, const Arguments& arguments) {
  Run run("polar", "U", a, arguments);
  std::visit([&](const auto& array) { solve_polar(run, array); }, a.array);
  return run.outcome;
}

Outcome run_qr(Operand a, const Arguments& arguments) {
  Run run("qr", "diagonal of R", a, arguments);
  std::visit([&](const auto& array) { solve_qr(run, array); }, a.array);
  return run.outcome;
}

Outcome run_lstsq(Operand a, Operand b, const Arguments& arguments) {
  fit_right_side(b, a);
  give_one_type(a, b, arguments);
  Run run("lstsq", "solution", a, arguments);
  std::visit([&](const auto& array) { solve_lstsq(run, array, b); }, a.array);
  return run.outcome;
}

}  // namespace eigentile::cli
