// Real processes for the ledger's tests. Nothing here depends on the machine being idle or fast.
#pragma once

#include <sys/types.h>

#include <eigentile/sharing.hpp>
#include <string>
#include <vector>

#include "tests/support/eventually.hpp"
#include "tests/support/process.hpp"

namespace eigentile::test {

/// For anything that another process has to do.
constexpr std::chrono::seconds patience(30);

/// A program in the directory of this one.
std::string sibling_program(const char* name);

/// Standard output and error of a shell command, or nothing if it fails.
std::optional<std::string> output_of(const std::string& command);

/// A run of member.cpp.
class MemberProcess {
 public:
  struct Start {
    /// What precedes the program on the command line of `env`: variables, and then a launcher.
    /// Any budget but "auto" makes shares independent of what else the machine is doing.
    std::vector<std::string> prefix{"EIGENTILE_CPU_BUDGET=100%"};
    std::string mode{};
  };

  MemberProcess(const std::filesystem::path& ledger, const Start& start);
  MemberProcess(const MemberProcess&) = delete;
  MemberProcess& operator=(const MemberProcess&) = delete;
  ~MemberProcess();

  pid_t pid() const { return pid_; }
  /// What the ledger of this process says of it.
  std::optional<LedgerEntry> entry() const;
  LedgerEntry entry_or_blank() const { return entry().value_or(LedgerEntry()); }
  int share() const { return entry_or_blank().share; }

  void signal(int number) const;
  void set_resting(bool resting) const;
  bool solves_again() const;
  /// Asks it to end, and says whether all its results were right.
  bool ends_well();

 private:
  TemporaryDirectory control_;
  pid_t pid_ = 0;
};

}  // namespace eigentile::test
