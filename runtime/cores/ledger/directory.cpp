#include "runtime/cores/ledger/directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>

namespace eigentile::runtime::ledger {
namespace {

constexpr int max_entries = 2048;
/// Descriptors are the host program's to spend. Further records are opened anew for each survey.
constexpr std::size_t max_open_records = 64;

DIR* open_or_make(const std::string& path) {
  const bool made = mkdir(path.c_str(), 0700) == 0;
  const int why_not_made = errno;
  Descriptor directory(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!directory) {
    if (errno == ENOTDIR || errno == ELOOP) throw_errno("it is a link or a file");
    if (errno != ENOENT || made) throw_errno("cannot open the directory");
    errno = why_not_made;
    throw_errno("cannot make the directory");
  }
  // Like /tmp: all may add files, and remove their own.
  if (made) fchmod(directory.get(), 01777);
  DIR* stream = fdopendir(directory.get());
  if (stream == nullptr) throw_errno("cannot list the directory");
  directory.release();
  return stream;
}

Descriptor open_regular_file(int directory, const std::string& name) {
  Descriptor file(openat(directory, name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat status{};
  if (file && (fstat(file.get(), &status) != 0 || !S_ISREG(status.st_mode))) return Descriptor();
  return file;
}

}  // namespace

Directory::Directory(const std::string& path) : stream_(open_or_make(path), closedir) {}

const std::string& Directory::publish(const Record& record) {
  if (!own_file_) own_file_.emplace(dirfd(stream_.get()));
  own_file_->write(record);
  own_record_ = record;
  return own_file_->name();
}

std::vector<std::string> Directory::list(Survey& survey) {
  std::vector<std::string> names;
  rewinddir(stream_.get());
  for (int entries = 0; const dirent* entry = readdir(stream_.get()); ++entries) {
    survey.truncated = entries == max_entries;
    if (survey.truncated) break;
    if (!is_record_name(entry->d_name)) continue;
    if (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN) {
      names.emplace_back(entry->d_name);
    } else {
      ++survey.unreadable;
    }
  }
  return names;
}

bool Directory::read(const std::string& name, Peer& peer, Survey& survey) {
  if (!peer.file) peer.file = open_regular_file(dirfd(stream_.get()), name);
  std::array<std::byte, max_record_bytes> bytes;
  const auto read_bytes = [&] {
    return peer.file ? pread(peer.file.get(), bytes.data(), bytes.size(), 0) : -1;
  };
  const ssize_t size = read_bytes();
  if (size < 0) ++survey.unreadable;
  // An empty file is still being made.
  if (size <= 0) return false;

  auto decoded = decode(std::span(bytes).first(size));
  // The first read may have overlapped a write.
  if (std::holds_alternative<Flaw>(decoded) && read_bytes() == size)
    decoded = decode(std::span(bytes).first(size));
  const Record* record = std::get_if<Record>(&decoded);
  // A new heartbeat saves asking for the lock.
  const bool has_beaten = record != nullptr && peer.record && peer.record->heartbeat != record->heartbeat;
  if (record != nullptr) {
    peer.record = *record;
  } else {
    ++(std::get<Flaw>(decoded) == Flaw::corrupt ? survey.corrupt : survey.other_version);
  }
  if (!peer.record) return false;
  if (has_beaten || owner_lives(peer.file)) return true;
  unlinkat(dirfd(stream_.get()), name.c_str(), 0);
  return false;
}

Survey Directory::survey() {
  Survey survey;
  std::vector<std::string> names = list(survey);
  if (own_file_) {
    if (std::erase(names, own_file_->name()) == 0 && !survey.truncated) {
      throw std::system_error(ENOENT, std::generic_category(), "the record was deleted");
    }
    survey.records.emplace(own_file_->name(), own_record_);
  }
  std::map<std::string, Peer> living;
  for (const std::string& name : names) {
    Peer peer = std::move(peers_[name]);
    if (!read(name, peer, survey)) continue;
    survey.records.emplace(name, *peer.record);
    if (living.size() >= max_open_records) peer.file = Descriptor();
    living.emplace(name, std::move(peer));
  }
  peers_ = std::move(living);
  return survey;
}

}  // namespace eigentile::runtime::ledger
