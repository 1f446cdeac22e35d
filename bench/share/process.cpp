#include "bench/share/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <eigentile/error.hpp>
#include <filesystem>
#include <thread>

namespace eigentile::bench::share {
namespace {

std::vector<std::string> command_for(const Setup& setup) {
  // Or the rival's library would start a pool of spinning threads in every worker as it loads.
  std::vector<std::string> words{"env", "-uEIGENTILE_CPU_BUDGET", "-uOMP_NUM_THREADS",
                                 "OPENBLAS_NUM_THREADS=1"};
  words.insert(words.end(), setup.variables.begin(), setup.variables.end());
  words.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  words.emplace_back("share-worker");
  return words;
}

pid_t spawn(std::vector<std::string> words, int input) {
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv.front(), &actions, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw ResourceError("cannot start a worker");
  return pid;
}

}  // namespace

Process::Process(const Setup& setup) {
  const int memory = memfd_create("controls", MFD_CLOEXEC);
  if (ftruncate(memory, sizeof(Controls)) != 0) throw ResourceError("cannot make a worker's controls");
  controls_ = new (map_controls(memory)) Controls{.library = setup.library, .order = setup.order};
  pid_ = spawn(command_for(setup), memory);
  close(memory);
}

Process::~Process() {
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
  munmap(controls_, sizeof(Controls));
  for (const int state : thread_states_) close(state);
}

void Process::signal(int number) const { kill(pid_, number); }

void Process::wait_until(const std::function<bool()>& done) const {
  const double deadline = now() + 120;
  while (!done()) {
    siginfo_t ended{};
    waitid(P_PID, pid_, &ended, WEXITED | WNOHANG | WNOWAIT);
    if (ended.si_pid != 0) throw ResourceError("a worker has failed");
    if (now() > deadline) throw ResourceError("gave up waiting for a worker");
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void Process::watch_threads() {
  for (const int state : thread_states_) close(state);
  thread_states_.clear();
  for (const auto& thread : std::filesystem::directory_iterator("/proc/" + std::to_string(pid_) + "/task")) {
    const int state = open((thread.path() / "stat").c_str(), O_RDONLY | O_CLOEXEC);
    if (state < 0) throw ResourceError("cannot watch a worker's threads; is ulimit -n too low?");
    thread_states_.push_back(state);
  }
}

int Process::running_threads() const {
  return static_cast<int>(std::ranges::count_if(thread_states_, [](int state) {
    // "tid (name) R ..."
    std::array<char, 48> text{};
    return pread(state, text.data(), text.size() - 1, 0) > 0 &&
           std::string_view(text.data()).find(") R ") != std::string_view::npos;
  }));
}

int Process::share_in(const LedgerContents& ledger) const {
  const auto entry = std::ranges::find(ledger.processes, pid_, &LedgerEntry::pid);
  return entry == ledger.processes.end() ? 0 : entry->share;
}

}  // namespace eigentile::bench::share
