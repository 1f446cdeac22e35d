// Records and their directory, with everything wrong that can be.
#include "runtime/cores/ledger/directory.hpp"

#include <sys/stat.h>

#include <cstring>

#include "tests/support/process.hpp"

namespace eigentile::runtime::ledger {
namespace {

namespace fs = std::filesystem;

Record example_record() {
  return {.pid = 7,
          .busy = 1,
          .heartbeat = 5'000'000'000,
          .name = to_label("trainer"),
          .claim = {.cap = 3, .mask = 0b111}};
}

std::string text_of(const RecordBytes& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

TEST(Record, ReadsBackButNotWithAnyBitChangedOrCutShort) {
  for (const int last_cpu : {1023, 1024}) {
    Record record = example_record();
    record.claim.mask.set(last_cpu);
    const RecordBytes bytes = encode(record);
    EXPECT_EQ(bytes.size(), last_cpu < 1024 ? 496 : max_record_bytes);
    EXPECT_EQ(std::get<Record>(decode(bytes)), record);
    for (std::size_t at = 0; at < bytes.size(); ++at) {
      EXPECT_TRUE(std::holds_alternative<Flaw>(decode(std::span(bytes).first(at)))) << at;
      for (int bit = 0; bit < 8; ++bit) {
        RecordBytes damaged = bytes;
        damaged[at] ^= std::byte{1} << bit;
        EXPECT_TRUE(std::holds_alternative<Flaw>(decode(damaged))) << at;
      }
    }
  }
}

TEST(Record, OfVersion1HasTheDocumentedLayout) {
  RecordBytes bytes(496);
  const auto put = [&](std::size_t offset, auto value) { std::memcpy(&bytes[offset], &value, sizeof value); };
  put(0, std::array{'e', 'i', 'g', 'e', 'n', 't', 'i', 'l'});
  for (const auto& [offset, value] : {std::pair(16, 7), {20, 1}, {72, 3}, {76, 2}}) put(offset, value);
  put(40, to_label("trainer"));
  put(56, to_label("0000:01:00.0"));
  for (const auto& [offset, value] : {std::pair(8, 1),
                                      {24, 50},
                                      {32, 60},
                                      {80, 70},
                                      {88, 4},
                                      {96, 0b111},
                                      {224, 0b10},
                                      {352, 2},
                                      {360, 0b101}})
    put(offset, std::int64_t{value});
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::byte byte : std::span(bytes).first(488))
    hash = (hash ^ std::to_integer<std::uint64_t>(byte)) * 0x100000001b3;
  put(488, hash);

  const Record record{
      7, 1, 50, 60, to_label("trainer"), to_label("0000:01:00.0"), {3, 2, 70, 4, 0b111, 0b10}, {2, 0b101}};
  EXPECT_EQ(std::get<Record>(decode(bytes)), record);
  EXPECT_EQ(encode(record), bytes);
}

TEST(Record, WithAnAbsurdCountIsCorruptDespiteItsChecksum) {
  for (const int cap : {-1, max_cpus + 1}) {
    EXPECT_EQ(std::get<Flaw>(decode(encode({.claim = {.cap = cap}}))), Flaw::corrupt);
  }
}

TEST(Record, CannotSendEscapeCodesToATerminal) {
  EXPECT_EQ(to_text(to_label("\x1b[2J\xff and much more text")), "?[2J? and much m");
}

TEST(Record, ClaimsCoresOnlyWhileItsHeartbeatIsNear) {
  const Record record = example_record();
  EXPECT_TRUE(claims_cores(record, 5'500'000'000));
  EXPECT_FALSE(claims_cores(record, 6'500'000'000));
  EXPECT_FALSE(claims_cores(record, 3'500'000'000));
}

class LedgerDirectory : public testing::Test {
 protected:
  static std::string name(int id) {
    const std::string digits = std::to_string(id);
    return std::string(16 - digits.size(), '0') + digits + ".record";
  }

  test::TemporaryDirectory folder;
  Directory reader{folder.path()};
};

TEST_F(LedgerDirectory, IsMadeOpenToAllUsersWhateverTheUmask) {
  const mode_t before = umask(077);
  Directory writer(folder.path() / "new");
  const fs::path record = folder.path() / "new" / writer.publish({});
  umask(before);
  EXPECT_EQ(fs::status(record.parent_path()).permissions(), fs::perms(01777));
  EXPECT_EQ(fs::status(record).permissions(), fs::perms(0644));
}

TEST_F(LedgerDirectory, ShowsEveryLivingRecordWithFewDescriptors) {
  const auto open_files = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  std::vector<std::unique_ptr<Directory>> writers(150);
  for (auto& writer : writers)
    (writer = std::make_unique<Directory>(folder.path()))->publish(example_record());
  const auto before = open_files();
  for (int round = 0; round < 2; ++round) EXPECT_EQ(reader.survey().records.size(), writers.size());
  EXPECT_LE(open_files() - before, 64);
  writers.clear();
  EXPECT_TRUE(reader.survey().records.empty());
}

TEST_F(LedgerDirectory, RemovesARecordThatNobodyHasLockedAndNothingElse) {
  folder.write(name(1), text_of(encode(example_record())));
  folder.write("notes.txt", text_of(encode(example_record())));
  EXPECT_TRUE(reader.survey().records.empty());
  EXPECT_FALSE(fs::exists(folder.path() / name(1)));
  EXPECT_TRUE(fs::exists(folder.path() / "notes.txt"));
}

TEST_F(LedgerDirectory, CountsWhatItCannotUseAndFollowsNoLink) {
  const test::TemporaryDirectory outside;
  Directory living(outside.path());
  fs::create_symlink(outside.path() / living.publish(example_record()), folder.path() / name(1));
  ASSERT_EQ(mkfifo((folder.path() / name(2)).c_str(), 0666), 0);
  fs::create_directory(folder.path() / name(3));
  folder.write(name(4), "nonsense");
  fs::resize_file(folder.path() / name(4), 1 << 26);
  RecordBytes newer = encode(example_record());
  newer[8] = std::byte{record_version + 1};
  folder.write(name(5), text_of(newer));
  folder.write(name(6), "");

  const Survey survey = reader.survey();
  EXPECT_TRUE(survey.records.empty());
  EXPECT_EQ(survey.unreadable, 3);
  EXPECT_EQ(survey.corrupt, 1);
  EXPECT_EQ(survey.other_version, 1);

  fs::create_directory_symlink(outside.path(), folder.path() / "link");
  EXPECT_THROW(Directory(folder.path() / "link"), std::system_error);
}

TEST_F(LedgerDirectory, KeepsTheLastWholeRecordOfALivingProcess) {
  Directory writer(folder.path());
  const std::string file = writer.publish(example_record());
  reader.survey();
  folder.write(file, "half written");
  EXPECT_EQ(reader.survey().records.at(file), example_record());
}

TEST_F(LedgerDirectory, StopsListingInAFloodOfFiles) {
  for (int id = 0; id < 2100; ++id) folder.write(name(id), "");
  EXPECT_TRUE(reader.survey().truncated);
}

}  // namespace
}  // namespace eigentile::runtime::ledger
