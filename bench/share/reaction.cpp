// How soon a busy process gives way to a second one, and how soon it takes the cores back.
#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "bench/share/process.hpp"
#include "bench/share/scenarios.hpp"

namespace eigentile::bench::share {
namespace {

constexpr double patience_seconds = 3;

class Pair {
 public:
  Pair(const Setup& setup, int cores) : cores_(cores), resident_(setup), visitor_(setup) {
    for (Process* process : {&resident_, &visitor_}) {
      process->wait_until([&] { return process->controls().ready.load(); });
    }
    resident_.controls().paused = false;
    resident_.wait_until([&] { return resident_.controls().last_solve_end > 0; });
    resident_.watch_threads();
  }

  /// The longest stretch of one solve in which the resident, with all the cores, has too few tasks to show
  /// it.
  void time_lull() const {
    const double first_end = resident_.controls().last_solve_end;
    resident_.wait_until([&] { return resident_.controls().last_solve_end > first_end; });
    const double start = resident_.controls().last_solve_end;
    double last_busy = now();
    double longest = 0;
    resident_.wait_until([&] {
      longest = std::max(longest, now() - last_busy);
      if (uses_more_than_half()) last_busy = now();
      return resident_.controls().last_solve_end > start;
    });
    fmt::print(" {} |", static_cast<int>(1e3 * longest));
  }

  void arrive() {
    const double start = now();
    visitor_.controls().paused = false;
    report(start, [&] { return is_divided(); }, [&] { return resident_.running_threads() <= half(); });
  }

  void finish() {
    settle();
    visitor_.controls().paused = true;
    visitor_.wait_until([&] { return !visitor_.controls().solving; });
    report_return(visitor_.controls().last_solve_end);
  }

  void interrupt(int signal) {
    settle();
    const double start = now();
    visitor_.signal(signal);
    report_return(start);
  }

  void resume() { visitor_.signal(SIGCONT); }

 private:
  int half() const { return (cores_ + 1) / 2; }

  /// One thread more than its half might be only the ledger's own.
  bool uses_more_than_half() const { return resident_.running_threads() >= std::min(cores_, half() + 2); }

  bool is_divided() const {
    const LedgerContents ledger = read_ledger();
    return resident_.share_in(ledger) <= half() && visitor_.share_in(ledger) >= cores_ / 2;
  }

  void settle() const {
    const double deadline = now() + patience_seconds;
    visitor_.wait_until([&] { return is_divided() || now() > deadline; });
    std::this_thread::sleep_for(std::chrono::milliseconds(107));
  }

  void report_return(double start) const {
    report(
        start, [&] { return resident_.share_in(read_ledger()) == cores_; },
        [&] { return uses_more_than_half(); });
  }

  void report(double start, const std::function<bool()>& agreed,
              const std::function<bool()>& followed) const {
    const auto milliseconds_until = [&](const std::function<bool()>& done) {
      const auto late = [&] { return now() - start > patience_seconds; };
      resident_.wait_until([&] { return done() || late(); });
      return late() ? "never" : std::to_string(static_cast<int>(1e3 * (now() - start)));
    };
    const std::string in_ledger = milliseconds_until(agreed);
    fmt::print(" {}; {} |", in_ledger, milliseconds_until(followed));
  }

  int cores_;
  Process resident_;
  Process visitor_;
};

}  // namespace

void time_reactions(const Options& options, Index order) {
  fmt::print(
      "\n| Order | Lull alone, ms | It arrives | Finishes | Returns | Is stopped | Is killed |\n"
      "|--:|--:|--:|--:|--:|--:|--:|\n");
  for (int round = 0; round < options.rounds; ++round) {
    Pair pair({Library::ours, order}, options.cores);
    fmt::print("| {} |", order);
    pair.time_lull();
    pair.arrive();
    pair.finish();
    pair.arrive();
    pair.interrupt(SIGSTOP);
    pair.resume();
    pair.interrupt(SIGKILL);
    fmt::print("\n");
  }
}

}  // namespace eigentile::bench::share
