// The ledger's directory. Anyone may have put anything there: nothing in it is followed, waited for, or
// read beyond a fixed size.
#pragma once

#include <dirent.h>

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/cores/ledger/record_file.hpp"

namespace eigentile::runtime::ledger {

/// By file name, which gives all processes the same order.
using Records = std::map<std::string, Record>;

struct Survey {
  /// Of living processes, this one included.
  Records records;
  int corrupt = 0;
  int other_version = 0;
  /// Links, pipes, directories and files that may not be read.
  int unreadable = 0;
  /// There were too many entries to look at all.
  bool truncated = false;
};

/// Every member throws std::system_error if the directory cannot be used.
class Directory {
 public:
  /// Makes the directory, but not its parents, if it is missing.
  explicit Directory(const std::string& path);

  /// Writes this process's record, and returns its name.
  const std::string& publish(const Record& record);

  /// Removes what dead processes have left, where it may. Throws if this process's record has been deleted.
  Survey survey();

 private:
  struct Peer {
    Descriptor file;
    /// The last that was whole.
    std::optional<Record> record;
  };

  std::vector<std::string> list(Survey& survey);
  /// Whether the peer is worth remembering.
  bool read(const std::string& name, Peer& peer, Survey& survey);

  std::unique_ptr<DIR, int (*)(DIR*)> stream_;
  std::optional<RecordFile> own_file_;
  Record own_record_;
  std::map<std::string, Peer> peers_;
};

}  // namespace eigentile::runtime::ledger
