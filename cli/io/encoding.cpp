#include "cli/io/encoding.hpp"

#include <unicode/errorcode.h>
#include <unicode/translit.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <eigentile/error.hpp>
#include <memory>

namespace eigentile::io {
namespace {

static_assert(U_CHARSET_IS_UTF8, "with no byte-order mark, ICU must default to UTF-8 in every locale");

/// A transform that drops invisible marks and DOS's end of file (U+001A), and narrows spaces, dashes and
/// full-width forms. The leading set keeps all else from NFKC, which would turn 10³ into 103.
constexpr const char* ascii_forms =
    R"([[:Zs:][:Dash:][:dt=Wide:][:Cf:][\x1A]]; [[:Cf:]\x1A] Remove; NFKC; Latin-ASCII)";

/// ICU counts in 32 bits, so a file passes through it in pieces.
constexpr std::size_t piece_size = 4096;

void require_success(const icu::ErrorCode& status) {
  if (status.isFailure()) throw ResourceError(std::string("cannot decode text: ") + status.errorName());
}

const icu::Transliterator& to_ascii_forms() {
  static const auto transform = [] {
    icu::ErrorCode status;
    std::unique_ptr<icu::Transliterator> made(
        icu::Transliterator::createInstance(ascii_forms, UTRANS_FORWARD, status));
    require_success(status);
    return made;
  }();
  return *transform;
}

}  // namespace

std::string decode_text(const std::string& bytes) {
  icu::ErrorCode status;
  const auto start_size = static_cast<int>(std::min(bytes.size(), piece_size));
  const icu::LocalUConverterPointer decoder(
      ucnv_open(ucnv_detectUnicodeSignature(bytes.data(), start_size, nullptr, status), status));
  require_success(status);

  std::string text;
  text.reserve(bytes.size());
  std::array<char16_t, 4 * piece_size> units{};
  const char* source = bytes.data();
  for (std::size_t left = bytes.size(); left > 0;) {
    const std::size_t count = std::min(left, piece_size);
    left -= count;
    char16_t* end = units.data();
    ucnv_toUnicode(decoder.getAlias(), &end, units.data() + units.size(), &source, source + count, nullptr,
                   static_cast<UBool>(left == 0), status);
    require_success(status);
    icu::UnicodeString piece(units.data(), static_cast<int>(end - units.data()));
    // The transform is slower than all of parsing, and leaves ASCII as it is.
    const auto is_plain = [](char16_t unit) { return unit < 0x80 && unit != 0x1A; };
    if (!std::all_of(units.data(), end, is_plain)) to_ascii_forms().transliterate(piece);
    piece.toUTF8String(text);
  }
  return text;
}

}  // namespace eigentile::io
