#include "cli/top.hpp"

#include <fmt/format.h>

#include <unistd.h>

#include <chrono>
#include <eigentile/sharing.hpp>
#include <iostream>
#include <thread>

#include "cli/info.hpp"

namespace eigentile::cli {
namespace {

constexpr std::chrono::milliseconds redraw_interval(500);
constexpr const char* clear_screen = "\x1b[H\x1b[J";

const char* name_of(LedgerEntry::State state) {
  if (state == LedgerEntry::State::idle) return "idle";
  return state == LedgerEntry::State::busy ? "busy" : "stopped";
}

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

void print_row(const auto& pid, const auto& name, const auto& state, const auto& cap, const auto& share,
               const auto& foreign, const auto& gpu, const auto& cpus) {
  std::cout << fmt::format("{:>8}  {:<17}{:<8}{:>4}{:>7}{:>9}  {:<14}{}\n", pid, name, state, cap, share,
                           foreign, gpu, cpus);
}

void print_ledger(const LedgerContents& ledger) {
  std::cout << "ledger: " << (ledger.directory.empty() ? "off" : ledger.directory) << '\n';
  for (const std::string& problem : ledger.problems) std::cout << problem << '\n';
  print_row("PID", "NAME", "STATE", "CAP", "SHARE", "FOREIGN", "GPU", "CPUS");
  for (const LedgerEntry& process : ledger.processes) {
    print_row(process.pid, or_dash(process.name), name_of(process.state), process.cap, process.share,
              process.foreign_load, or_dash(process.gpu), or_dash(cpu_list(process.cpus)));
  }
}

}  // namespace

void show_top(bool once) {
  if (once || isatty(STDOUT_FILENO) == 0) return print_ledger(read_ledger());
  while (std::cout) {
    const LedgerContents ledger = read_ledger();
    std::cout << clear_screen;
    print_ledger(ledger);
    std::cout.flush();
    std::this_thread::sleep_for(redraw_interval);
  }
}

}  // namespace eigentile::cli
