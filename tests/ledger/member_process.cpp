#include "tests/ledger/member_process.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace eigentile::test {

namespace fs = std::filesystem;

std::string sibling_program(const char* name) {
  return fs::read_symlink("/proc/self/exe").replace_filename(name);
}

std::optional<std::string> output_of(const std::string& command) {
  // NOLINTNEXTLINE(bugprone-command-processor): the tests write the commands
  FILE* pipe = popen((command + " 2>&1").c_str(), "r");
  if (pipe == nullptr) return std::nullopt;
  std::string output;
  for (int letter = 0; (letter = std::fgetc(pipe)) != EOF;) output += static_cast<char>(letter);
  if (pclose(pipe) != 0) return std::nullopt;
  return output;
}

MemberProcess::MemberProcess(const fs::path& ledger, const Start& start) {
  fs::permissions(control_.path(), fs::perms::all);
  std::vector<std::string> words{"env",
                                 "-uOMP_NUM_THREADS",
                                 "-uEIGENTILE_CPU_BUDGET",
                                 "EIGENTILE_GPUS=none",
                                 "EIGENTILE_CACHE_DIR=" + control_.path().string(),
                                 "EIGENTILE_LEDGER=" + ledger.string()};
  words.insert(words.end(), start.prefix.begin(), start.prefix.end());
  words.insert(words.end(), {sibling_program("ledger_member"), control_.path(), start.mode});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  if (const int error = posix_spawnp(&pid_, argv.front(), nullptr, nullptr, argv.data(), environ)) {
    throw std::system_error(error, std::generic_category(), "posix_spawnp");
  }
}

MemberProcess::~MemberProcess() {
  if (pid_ == 0) return;
  signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

std::optional<LedgerEntry> MemberProcess::entry() const {
  for (const LedgerEntry& process : read_ledger().processes) {
    if (process.pid == pid_) return process;
  }
  return std::nullopt;
}

void MemberProcess::signal(int number) const {
  if (pid_ != 0) kill(pid_, number);
}

void MemberProcess::set_resting(bool resting) const {
  if (resting) return control_.write("rest", "");
  fs::remove(control_.path() / "rest");
}

bool MemberProcess::solves_again() const {
  fs::remove(control_.path() / "solved");
  return eventually(patience, [&] { return fs::exists(control_.path() / "solved"); });
}

bool MemberProcess::ends_well() {
  control_.write("end", "");
  int status = 0;
  if (!eventually(patience, [&] { return waitpid(pid_, &status, WNOHANG) == pid_; })) return false;
  pid_ = 0;
  return status == 0;
}

}  // namespace eigentile::test
