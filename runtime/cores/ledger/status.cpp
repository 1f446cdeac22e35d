// The ledger as an onlooker sees it.
#include <algorithm>
#include <eigentile/sharing.hpp>

#include "runtime/config/settings.hpp"
#include "runtime/cores/ledger/directory.hpp"

namespace eigentile {
namespace {

using namespace runtime::ledger;
using runtime::to_list;

LedgerEntry entry_for(const Record& record, std::uint64_t now) {
  LedgerEntry entry;
  entry.pid = record.pid;
  entry.name = to_text(record.name);
  entry.cap = record.claim.cap;
  entry.gpu = to_text(record.gpu);
  if (claims_cores(record, now)) {
    entry.state = LedgerEntry::State::busy;
    entry.share = static_cast<int>(record.share.threads);
    entry.cpus = to_list(record.share.cpus);
    entry.foreign_load = record.claim.foreign_load;
  } else if (record.busy != 0) {
    entry.state = LedgerEntry::State::stopped;
  }
  return entry;
}

std::vector<std::string> problems_in(const Survey& survey) {
  std::vector<std::string> problems;
  const auto note = [&](int count, const char* flaw) {
    if (count == 0) return;
    problems.push_back("ignoring " + std::to_string(count) + (count == 1 ? " record: " : " records: ") +
                       flaw);
  };
  note(survey.corrupt, "corrupt");
  note(survey.other_version, "of another version");
  note(survey.unreadable, "not a readable, regular file");
  if (survey.truncated) problems.emplace_back("the directory has too many entries to read them all");
  return problems;
}

}  // namespace

LedgerContents read_ledger() {
  LedgerContents contents{runtime::ledger_directory(), {}, {}};
  if (contents.directory.empty()) return contents;
  try {
    const Survey survey = Directory(contents.directory).survey();
    const std::uint64_t now = heartbeat_clock();
    for (const auto& [name, record] : survey.records) contents.processes.push_back(entry_for(record, now));
    std::ranges::sort(contents.processes, {}, &LedgerEntry::pid);
    contents.problems = problems_in(survey);
  } catch (const std::system_error& error) {
    contents.problems.emplace_back(error.what());
  }
  return contents;
}

std::optional<std::string> why_ledger_is_unusable() {
  const std::string path = runtime::ledger_directory();
  if (path.empty()) return "EIGENTILE_LEDGER is off";
  try {
    Directory(path).publish({});
    return std::nullopt;
  } catch (const std::system_error& error) {
    return error.what();
  }
}

}  // namespace eigentile
