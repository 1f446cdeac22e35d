#include "runtime/cores/ledger/record_file.hpp"

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include <random>
#include <vector>

#include "runtime/os/fork.hpp"

namespace eigentile::runtime::ledger {
namespace {

constexpr std::string_view hex_digits = "0123456789abcdef";
constexpr std::size_t id_length = 16;
constexpr std::string_view suffix = ".record";

/// A lock lasts until the last copy of its descriptor is closed, so a forked child closes its copies.
struct LockedFiles {
  ForkSafeMutex mutex;
  std::vector<int> descriptors;
};

LockedFiles& locked_files() {
  static LockedFiles& instance = *[] {
    static auto* files = new LockedFiles;
    pthread_atfork(nullptr, nullptr, [] {
      for (const int descriptor : files->descriptors) close(descriptor);
      files->descriptors.clear();
    });
    return files;
  }();
  return instance;
}

std::string random_name() {
  std::random_device random;
  std::string name(id_length, '0');
  for (char& digit : name) digit = hex_digits[random() % hex_digits.size()];
  return name.append(suffix);
}

struct flock whole_file(short type) {
  struct flock lock{};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  return lock;
}

}  // namespace

RecordFile::RecordFile(int directory)
    : directory_(directory), generation_(fork_generation()), name_(random_name()) {
  LockedFiles& files = locked_files();
  const std::lock_guard no_fork(files.mutex);
  // Private until it is locked, so that no other user can lock it first.
  file_ = Descriptor(openat(directory, name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!file_) throw_errno("cannot make a record");
  // Unlike a classic fcntl lock, this kind survives when the process closes another descriptor of the file.
  // Where it fails, so does the test in `owner_lives`.
  struct flock lock = whole_file(F_WRLCK);
  fcntl(file_.get(), F_OFD_SETLK, &lock);
  fchmod(file_.get(), 0644);
  files.descriptors.push_back(file_.get());
}

RecordFile::~RecordFile() {
  if (generation_ != fork_generation()) {
    file_.release();
    return;
  }
  unlinkat(directory_, name_.c_str(), 0);
  const std::lock_guard no_fork(locked_files().mutex);
  std::erase(locked_files().descriptors, file_.get());
  close(file_.release());
}

void RecordFile::write(const Record& record) const {
  const RecordBytes bytes = encode(record);
  if (pwrite(file_.get(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    throw_errno("cannot write a record");
}

bool is_record_name(std::string_view name) {
  return name.find_first_not_of(hex_digits) == id_length && name.substr(id_length) == suffix;
}

bool owner_lives(const Descriptor& file) {
  struct flock lock = whole_file(F_RDLCK);
  return fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

}  // namespace eigentile::runtime::ledger
