// Turns a file's bytes into the text that the readers parse.
#pragma once

#include <string>

namespace eigentile::io {

/// Decodes UTF-8, or the encoding that a byte-order mark names, into UTF-8 with ASCII spaces, dashes and
/// digits in place of typographic and full-width ones. Bytes that are not valid become U+FFFD.
std::string decode_text(const std::string& bytes);

}  // namespace eigentile::io
