#include "cli/io/npy.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "cli/io/capacity.hpp"
#include "cli/io/number.hpp"
#include "cli/io/text.hpp"

namespace eigentile::io {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr bool host_is_big_endian = std::endian::native == std::endian::big;
/// NumPy's own limit.
constexpr std::size_t most_dimensions = 64;

using Header = NpyHeader;

/// The bits of a float16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = bits >> 10 & 0x1F;
    const int fraction = bits & 0x3FF;
    const double sign = (bits & 0x8000) != 0 ? -1 : 1;
    if (exponent == 0) return sign * std::ldexp(fraction, -24);
    if (exponent < 0x1F) return sign * std::ldexp(fraction + 0x400, exponent - 25);
    return fraction == 0 ? sign * std::numeric_limits<double>::infinity() : std::nan("");
  }
};

template <class Stored>
Stored load(const char* source, bool swap_bytes) {
  if constexpr (is_complex<Stored>) {
    using Part = Real<Stored>;
    return {load<Part>(source, swap_bytes), load<Part>(source + sizeof(Part), swap_bytes)};
  } else {
    std::array<char, sizeof(Stored)> bytes{};
    std::copy_n(source, bytes.size(), bytes.begin());
    if (swap_bytes) std::ranges::reverse(bytes);
    return std::bit_cast<Stored>(bytes);
  }
}

/// Removes the first `count` bytes and returns them.
std::string_view take(std::string_view& bytes, std::size_t count) {
  if (bytes.size() < count) throw BadFile("the file is cut short inside its header");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

std::string_view take_dictionary(std::string_view& bytes) {
  if (take(bytes, magic.size()) != magic) throw BadFile("this is not a .npy file");
  const int version = static_cast<unsigned char>(take(bytes, 2).front());
  if (version < 1 || version > 3) throw BadFile(".npy version " + std::to_string(version) + " is not known");
  const char* length = take(bytes, version == 1 ? 2 : 4).data();
  return take(bytes, version == 1 ? load<std::uint16_t>(length, host_is_big_endian)
                                  : load<std::uint32_t>(length, host_is_big_endian));
}

/// The text of a Python dictionary from the value of `key` on.
std::string_view value_of(std::string_view dictionary, const std::string& key) {
  const auto at = std::min(dictionary.find('\'' + key + '\''), dictionary.find('"' + key + '"'));
  const auto colon = dictionary.find(':', at);
  if (colon == std::string_view::npos) throw BadFile("the header has no '" + key + "'");
  return trim(dictionary.substr(colon + 1));
}

std::vector<Index> parse_shape(std::string_view text) {
  const auto close = text.find(')');
  if (!text.starts_with('(') || close == std::string_view::npos) throw BadFile("the shape is not a tuple");
  std::string extents(text.substr(1, close - 1));
  std::ranges::replace_if(extents, [](char c) { return c == ',' || c == 'L'; }, ' ');  // Python 2 wrote 3L
  std::vector<Index> shape;
  for (const std::string_view word : split_words(extents)) {
    const auto extent = parse_count(word);
    if (!extent) throw BadFile(quote(word) + " in the shape is not a size");
    shape.push_back(*extent);
  }
  return shape;
}

Header parse_header(std::string_view dictionary) {
  Header header;
  const std::string_view descr = value_of(dictionary, "descr");
  if (!descr.starts_with('\'') && !descr.starts_with('"')) {
    throw BadFile("the array holds records, not plain numbers");
  }
  header.type = descr.substr(1, descr.find(descr.front(), 1) - 1);
  header.swap_bytes = header.type.starts_with(host_is_big_endian ? '<' : '>');
  if (header.type.find_first_of("<>|=") == 0) header.type.erase(0, 1);

  const std::string_view order = value_of(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False"))
    throw BadFile("fortran_order is not True or False");

  header.shape = parse_shape(value_of(dictionary, "shape"));
  if (header.shape.empty() || header.shape.size() > most_dimensions) {
    throw BadFile("the array has " + std::to_string(header.shape.size()) +
                  " dimensions; a matrix has 2, and a batch up to " + std::to_string(most_dimensions));
  }
  return header;
}

/// Where each element begins in the file, with strides in bytes. A vector is one column.
BatchView<const char> locate_elements(const Header& header, std::string_view data, Index element_size) {
  std::vector<Axis> axes(header.shape.size());
  Index stride = element_size;
  for (std::size_t k = 0; k < axes.size(); ++k) {
    const std::size_t axis = header.fortran_order ? k : axes.size() - 1 - k;
    axes[axis] = {header.shape[axis], stride};
    stride *= header.shape[axis];
  }
  if (static_cast<std::size_t>(stride) != data.size()) {
    throw BadFile("the " + shape_text(header.shape) + " array in the header takes " + std::to_string(stride) +
                  " bytes, but " + std::to_string(data.size()) + " follow");
  }
  if (axes.size() == 1) axes.emplace_back();
  const Axis rows = axes[axes.size() - 2];
  const Axis cols = axes.back();
  axes.resize(axes.size() - 2);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the extents were checked against its size
  return {{data.data(), rows.extent, cols.extent, rows.stride, cols.stride}, axes};
}

template <class Stored, class T = double>
AnyArray read_as(const Header& header, std::string_view data) {
  require_memory(header.shape, sizeof(T));
  const BatchView<const char> source = locate_elements(header, data, sizeof(Stored));
  Batch<T> batch(source.shape(), source.first.rows, source.first.cols);
  T* target = batch.elements().begin();
  for (Index k = 0; target != batch.elements().end(); ++k) {
    const View<const char> member = source[k];
    for (Index j = 0; j < member.cols; ++j) {
      for (Index i = 0; i < member.rows; ++i) {
        *target++ = static_cast<T>(load<Stored>(&member(i, j), header.swap_bytes));
      }
    }
  }
  return batch;
}

AnyArray read_elements(const Header& header, std::string_view data) {
  const std::string_view type = header.type;
  if (type == "f2") return read_as<Half>(header, data);
  if (type == "f4") return read_as<float, float>(header, data);
  if (type == "f8") return read_as<double>(header, data);
  if (type == "c8") return read_as<std::complex<float>, std::complex<float>>(header, data);
  if (type == "c16") return read_as<std::complex<double>, std::complex<double>>(header, data);
  if (type == "i1") return read_as<std::int8_t>(header, data);
  if (type == "i2") return read_as<std::int16_t>(header, data);
  if (type == "i4") return read_as<std::int32_t>(header, data);
  if (type == "i8") return read_as<std::int64_t>(header, data);
  if (type == "u1" || type == "b1") return read_as<std::uint8_t>(header, data);
  if (type == "u2") return read_as<std::uint16_t>(header, data);
  if (type == "u4") return read_as<std::uint32_t>(header, data);
  if (type == "u8") return read_as<std::uint64_t>(header, data);
  throw BadFile("elements of type " + quote(type) +
                " cannot be read; save the array as float64 or complex128");
}

std::string encode_header(const std::string& type, bool fortran_order, const std::vector<Index>& shape) {
  std::string extents;
  for (const Index extent : shape) extents += (extents.empty() ? "" : ", ") + std::to_string(extent);
  std::string dictionary = std::string("{'descr': '") + (host_is_big_endian ? '>' : '<') + type +
                           "', 'fortran_order': " + (fortran_order ? "True" : "False") + ", 'shape': (" +
                           extents + (shape.size() == 1 ? "," : "") + "), }";
  // The format has the elements start at a multiple of 64, after a line end.
  constexpr std::size_t prefix_size = magic.size() + 4;
  const std::size_t size = (prefix_size + dictionary.size()) / 64 * 64 + 64 - prefix_size;
  dictionary.resize(size, ' ');
  dictionary.back() = '\n';
  const std::string version_and_length{1, 0, static_cast<char>(size & 0xFF), static_cast<char>(size >> 8)};
  return std::string(magic) + version_and_length + dictionary;
}

template <class T>
NpyBytes encode(const Batch<T>& a, bool as_vector) {
  // Column-major members, one after another, are in neither of the format's orders.
  const bool fortran_order = a.shape().empty() && has_column_major_members(a);
  const Batch<T> stored = fortran_order ? a : with_column_major_members(a.transposed());
  std::vector<Index> shape = a.shape();
  shape.push_back(a.rows());
  if (!as_vector) shape.push_back(a.cols());
  const Matrix<T>& elements = stored.elements();
  return {
      encode_header((is_complex<T> ? 'c' : 'f') + std::to_string(sizeof(T)), fortran_order, shape),
      {reinterpret_cast<const char*>(elements.data()), static_cast<std::size_t>(elements.size()) * sizeof(T)},
      stored};
}

}  // namespace

bool has_npy_magic(std::string_view bytes) { return bytes.starts_with(magic); }

NpyHeader take_npy_header(std::string_view& bytes) { return parse_header(take_dictionary(bytes)); }

AnyArray decode_npy(const NpyHeader& header, std::string_view data) { return read_elements(header, data); }

std::string encode_npy_header(const std::string& type, const std::vector<Index>& shape) {
  return encode_header(type, true, shape);
}

MatrixFile parse_npy(std::string_view bytes) {
  const Header header = parse_header(take_dictionary(bytes));
  return {read_elements(header, bytes), header.shape.size() == 1};
}

NpyBytes encode_npy(const AnyArray& array, bool as_vector) {
  return std::visit([&](const auto& a) { return encode(a, as_vector); }, array);
}

}  // namespace eigentile::io
