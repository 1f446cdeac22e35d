#include "runtime/ranks/notes.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace eigentile::runtime {
namespace {

struct ErrorClass {
  bool (*holds)(const std::exception*);
  std::exception_ptr (*make)(const std::string&, std::optional<std::int64_t>);
};

template <class Caught, class Made = Caught>
constexpr ErrorClass error_class{
    [](const std::exception* error) { return dynamic_cast<const Caught*>(error) != nullptr; },
    [](const std::string& what, std::optional<std::int64_t> member) {
      return std::make_exception_ptr(Made(what, member));
    }};

/// Each before its base. A note's `failure` is one more than a position here.
constexpr std::array error_classes{
    error_class<PeerFailed, Error>,    error_class<NonFiniteInput>,
    error_class<InvalidArgument>,      error_class<NotPositiveDefinite>,
    error_class<SingularMatrix>,       error_class<NumericalError>,
    error_class<OutOfMemory>,          error_class<std::bad_alloc, OutOfMemory>,
    error_class<ResourceError>,        error_class<Cancelled>,
    error_class<std::exception, Error>};

using Header = std::array<Index, 5>;

}  // namespace

Note Note::of(const std::exception_ptr& failure) {
  if (!failure) return {};
  try {
    std::rethrow_exception(failure);
  } catch (const std::exception& error) {
    const auto* found =
        std::ranges::find_if(error_classes, [&](const ErrorClass& each) { return each.holds(&error); });
    const auto* own = dynamic_cast<const Error*>(&error);
    return {found - error_classes.begin() + 1, own != nullptr ? own->member().value_or(-1) : -1,
            error.what()};
  } catch (...) {
    return {std::ssize(error_classes), -1, "an exception of no standard class"};
  }
}

bool Note::has_own_failure() const { return failure > 1; }

std::exception_ptr Note::failure_on(int rank) const {
  return error_classes.at(failure - 1)
      .make(what + " (on rank " + std::to_string(rank) + ")",
            member < 0 ? std::nullopt : std::optional(member));
}

Message Note::encode() const {
  const Header header{failure, member, std::ssize(what), std::ssize(subject), std::ssize(numbers)};
  Message message =
      Message::of_size(sizeof header + what.size() + subject.size() + numbers.size() * sizeof(Index));
  std::byte* next = message.bytes.get();
  const auto write = [&](const auto& part) {
    next = std::ranges::copy(std::as_bytes(std::span(part)), next).out;
  };
  write(header);
  write(what);
  write(subject);
  write(numbers);
  return message;
}

Note Note::decode(const Message& message) {
  const std::byte* next = message.bytes.get();
  const auto read = [&](auto& part) {
    const auto bytes = std::as_writable_bytes(std::span(part));
    next = std::ranges::copy_n(next, std::ssize(bytes), bytes.begin()).in;
  };
  Header header{};
  read(header);
  Note note{header[0], header[1], std::string(header[2], ' '), std::string(header[3], ' '),
            std::vector<Index>(header[4])};
  read(note.what);
  read(note.subject);
  read(note.numbers);
  return note;
}

}  // namespace eigentile::runtime
