// The one file in the ledger that a process writes. Its lock shows that the process lives.
#pragma once

#include <string>
#include <string_view>

#include "runtime/cores/ledger/descriptor.hpp"
#include "runtime/cores/ledger/record.hpp"

namespace eigentile::runtime::ledger {

class RecordFile {
 public:
  /// Makes and locks a new file with a random name. `directory` must stay open. Throws std::system_error.
  explicit RecordFile(int directory);
  RecordFile(const RecordFile&) = delete;
  RecordFile& operator=(const RecordFile&) = delete;
  ~RecordFile();

  const std::string& name() const { return name_; }
  void write(const Record& record) const;

 private:
  int directory_;
  int generation_;
  std::string name_;
  Descriptor file_;
};

bool is_record_name(std::string_view name);

/// For another's file. Where the file system has no locks, the answer is yes and the heartbeat decides.
bool owner_lives(const Descriptor& file);

}  // namespace eigentile::runtime::ledger
