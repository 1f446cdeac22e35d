// The command line on several ranks. See docs/mpi.md.
#include <iostream>

#include "cli/arguments.hpp"
#include "cli/mpi/files.hpp"
#include "cli/print.hpp"

namespace eigentile::cli {
namespace {

/// The diagonal of a, on the first rank.
template <class T>
Matrix<T> diagonal_of(const TiledMatrix<T>& a, int rank) {
  constexpr Index step = 512;
  const Index length = std::min(a.rows(), a.cols());
  Matrix<T> diagonal(rank == 0 ? length : 0, 1);
  for (Index first = 0; first < length; first += step) {
    const Range part{first, std::min(first + step, length)};
    const Matrix<T> block = mpi::gather(a.block(part, part));
    for (Index i = 0; i < block.rows(); ++i) diagonal[first + i] = block(i, i);
  }
  return diagonal;
}

template <class T>
class Job {
 public:
  Job(const Arguments& arguments, const InputFile& a, const std::optional<InputFile>& b)
      : arguments_(arguments), b_file_(b) {
    if (arguments.out) out_.emplace(*arguments.out);
    a_ = a.read<T>(ranks_);
    if (b) b_ = b->read<T>(ranks_);
  }

  void run() {
    sent_before_ = ranks_.bytes_sent();
    switch (arguments_.command) {
      case Command::eigh: eigh(); break;
      case Command::svd: svd(); break;
      case Command::qr: qr(); break;
      case Command::polar: polar(); break;
      default: lstsq();
    }
    if (out_) out_->publish();
    if (ranks_.rank() == 0) print();
  }

 private:
  /// Of one of the library's calls.
  auto measured(auto result) {
    report_ = last_report();
    sent_ = static_cast<double>(ranks_.bytes_sent() - sent_before_);
    MPI_Allreduce(MPI_IN_PLACE, &sent_, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return result;
  }
  template <class E>
  void show(const char* name, const Matrix<E>& values) {
    values_name_ = name;
    values_ = Batch<E>(values, {}, values.rows(), values.cols());
  }
  template <class E>
  void save(const std::string& name, const TiledMatrix<E>& result, bool is_vector = false) {
    if (out_) out_->write(name, result, is_vector);
  }

  void eigh() {
    const GeneralizedEighOptions& general = arguments_.eigh;
    const EighOptions plain{general.triangle, general.subset};
    const auto [w, v] =
        measured(arguments_.needs_vectors()
                     ? (b_file_ ? mpi::eigh(a_, b_, general, execution_) : mpi::eigh(a_, plain, execution_))
                     : Eigh<T, TiledMatrix>{b_file_ ? mpi::eigvalsh(a_, b_, general, execution_)
                                                    : mpi::eigvalsh(a_, plain, execution_),
                                            {}});
    show("eigenvalues", mpi::gather(w));
    save("w.npy", w, true);
    save("v.npy", v);
  }

  void svd() {
    const std::optional<Index> count = arguments_.triplets;
    const SvdMode mode = arguments_.square_factors ? SvdMode::full : SvdMode::thin;
    const auto [u, s, vh] = measured(
        arguments_.needs_vectors()
            ? (count ? mpi::svd(a_, Top(*count), execution_) : mpi::svd(a_, mode, execution_))
            : Svd<T, TiledMatrix>{
                  {}, count ? mpi::svdvals(a_, Top(*count), execution_) : mpi::svdvals(a_, execution_), {}});
    show("singular values", mpi::gather(s));
    save("u.npy", u);
    save("s.npy", s, true);
    save("vh.npy", vh);
  }

  void qr() {
    const QrMode with_q = arguments_.square_factors ? QrMode::complete : QrMode::reduced;
    const auto [q, r] = measured(mpi::qr(a_, arguments_.needs_vectors() ? with_q : QrMode::r, execution_));
    const Matrix<T> diagonal = diagonal_of(r, ranks_.rank());
    const Matrix<Real<T>> reals(diagonal.rows(), 1);
    std::ranges::transform(diagonal, reals.begin(), [](T x) { return std::real(x); });
    show("diagonal of R", reals);
    save("q.npy", q);
    save("r.npy", r);
  }

  void polar() {
    const auto [u, p] = measured(mpi::polar(a_, execution_));
    show("U", mpi::gather(shown_of(u)));
    save("u.npy", u);
    save("p.npy", p);
  }

  void lstsq() {
    const auto fit = measured(mpi::lstsq(a_, b_, arguments_.lstsq, execution_));
    const Index rank = fit.rank.get()[0];
    if (ranks_.rank() == 0 && rank < std::min(a_.rows(), a_.cols()))
      print_note(arguments_.matrix_path + ": the rank is lowered to " + std::to_string(rank) +
                 "; X is the solution of least norm");
    show("solution", mpi::gather(shown_of(fit.x)));
    save("x.npy", fit.x, b_file_ && b_file_->is_vector());
  }

  /// A summary needs no more than the first column.
  Region<T> shown_of(const Region<T>& a) const {
    return arguments_.values_only ? a : a.col_block({0, std::min<Index>(a.cols(), 1)});
  }

  void print() const {
    if (arguments_.values_only) {
      print_values(values_);
    } else {
      std::cout << report_.operation << " of " << arguments_.matrix_path << ": " << a_.rows() << " x "
                << a_.cols() << '\n';
      print_fact(values_name_, preview_text(values_));
      print_fact("time", rounded(report_.seconds, 3) + " s");
      print_fact("ranks", std::to_string(ranks_.size()) + ", which sent " + rounded(sent_ / 1e6, 4) + " MB");
      print_fact("tasks of rank 0", std::to_string(report_.cpu_tasks) + " on the CPU, " +
                                        std::to_string(report_.gpu_tasks) + " on the GPU");
    }
    if (arguments_.explain) (arguments_.values_only ? std::cerr : std::cout << '\n') << to_string(report_);
    if (arguments_.graph) io::OutputFile(*arguments_.graph).write(report_.graph);
    if (!std::cout.flush()) throw ResourceError("cannot write to standard output");
  }

  const Arguments& arguments_;
  const std::optional<InputFile>& b_file_;
  const mpi::Communicator ranks_{MPI_COMM_WORLD};
  const Execution execution_{.record_graph = arguments_.graph.has_value()};
  std::optional<OutputFiles> out_;
  TiledMatrix<T> a_;
  TiledMatrix<T> b_;
  std::size_t sent_before_ = 0;
  double sent_ = 0;
  Report report_;
  const char* values_name_ = "";
  io::AnyArray values_;
};

void run(const Arguments& arguments) {
  constexpr std::array commands{Command::eigh, Command::svd, Command::polar, Command::qr, Command::lstsq};
  if (std::ranges::count(commands, arguments.command) == 0)
    throw InvalidArgument("on several ranks, the commands are eigh, svd, polar, qr and lstsq");
  const InputFile a(arguments.matrix_path);
  std::optional<InputFile> b;
  if (!arguments.right_side_path.empty()) b.emplace(arguments.right_side_path);
  const bool is_single = arguments.precision ? arguments.precision == Precision::fp32
                                             : a.is_single_precision() && (!b || b->is_single_precision());
  if (a.has_complex_elements() || (b && b->has_complex_elements())) {
    is_single ? Job<std::complex<float>>(arguments, a, b).run()
              : Job<std::complex<double>>(arguments, a, b).run();
  } else {
    is_single ? Job<float>(arguments, a, b).run() : Job<double>(arguments, a, b).run();
  }
}

}  // namespace
}  // namespace eigentile::cli

int main(int argc, char** argv) {
  int threads = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threads);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank != 0) std::cout.setstate(std::ios::failbit);
  int status = 0;
  try {
    if (const auto arguments = eigentile::cli::parse_arguments(argc, argv)) eigentile::cli::run(*arguments);
  } catch (const std::exception& error) {
    if (rank == 0) std::cerr << "eigentile-mpi: " << error.what() << '\n';
    status = dynamic_cast<const eigentile::InvalidArgument*>(&error) != nullptr ? 2 : 1;
  }
  MPI_Finalize();
  return status;
}
