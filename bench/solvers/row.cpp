#include "bench/solvers/row.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <eigentile/error.hpp>

namespace eigentile::bench {
namespace {

/// In the order of Work.
constexpr std::array<std::string_view, 9> work_names{"eigh",    "eigvalsh", "qr",        "qr-q", "svd",
                                                     "svdvals", "eig",      "eigh-list", "tasks"};

std::vector<std::string_view> full_table(Target target) {
  if (target == Target::cpu) return {"tasks", "qr,eigh,svd:f64:8,4096"};
  if (target == Target::both) return {"qr,eigh,svd:f64:8,32,128,512,1024,2048,4096,8192"};
  return {"tasks",
          "eigh:f32,f64:512,1024,2048,4096,8192,10000,16384",
          "eigvalsh:f32,f64:8192,16384",
          "qr,qr-q:f32,f64:1024,2048,4096,8192,16384",
          "qr:f32,f64:1000000x64",
          "svd:f32,f64:1024,4096,8192",
          "eigh,qr,qr-q,svd:f32,f64:777,3001",
          "eigh,qr,qr-q,svd:c64,c128:1024,3001"};
}

std::vector<std::string_view> table_of_batches(Target target) {
  if (target == Target::cpu) return {"eigh:f32,f64:200@1000"};
  if (target == Target::both) return {"eig:f32:400@600"};
  return {"eigh:f32:200@10000",
          "eigh:f32,f64:32@10000,33@10000,64@10000,128@2000,256@2000,1024@64",
          "eigh-list:f32,f64:4096@100",
          "svd,qr-q:f32,f64:64@2000,128@1000,256@1000",
          "svd,qr:f32,f64:4@10000,8@10000,16@10000,17@10000,32@10000",
          "qr:f32,f64:33@10000",
          "qr:f32,f64:2@250000,2@1000000,4@250000",
          "eig:f32:200@1000"};
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

[[noreturn]] void reject(std::string_view text, std::string_view expected) {
  throw InvalidArgument("'" + std::string(text) + "' is not " + std::string(expected));
}

Work parse_work(std::string_view text) {
  const auto work = static_cast<Work>(std::ranges::find(work_names, text) - work_names.begin());
  if (work >= Work::tasks) reject(text, "one of eigh, eigvalsh, qr, qr-q, svd, svdvals, eig and eigh-list");
  return work;
}

std::string parse_type(std::string_view text) {
#define EIGENTILE_ACCEPT(T) \
  if (text == type_name<T>()) return std::string(text);
  EIGENTILE_FOR_EACH_SCALAR(EIGENTILE_ACCEPT)
#undef EIGENTILE_ACCEPT
  reject(text, "one of f32, f64, c64 and c128");
}

/// The rivals take their extents as `int`.
int parse_extent(std::string_view text) {
  int extent = 0;
  const char* end = std::to_address(text.end());
  if (std::from_chars(std::to_address(text.begin()), end, extent).ptr != end || extent <= 0) {
    reject(text, "a whole number from 1 to 2^31 - 1");
  }
  return extent;
}

Row parse_row(std::string_view work, std::string_view type, std::string_view size) {
  const auto parts = split(size, '@');
  const auto extents = split(parts[0], 'x');
  if (parts.size() + extents.size() > 3) reject(size, "N, MxN or N@COUNT");
  Row row{parse_work(work), parse_type(type), parse_extent(extents.front()), parse_extent(extents.back())};
  if (is_hermitian(row.work) && row.rows != row.cols) reject(size, "square, as an eigenproblem must be");
  if (parts.size() == 2) row.count = parse_extent(parts[1]);
  if (row.count > 0 && is_values_only(row.work)) reject(work, "measured in batches");
  if (row.count == 0 && row.work >= Work::eig) reject(size, "N@COUNT");
  return row;
}

void expand(std::string_view product, std::vector<Row>& rows) {
  const auto factors = split(product, ':');
  if (factors[0] == name_of(Work::tasks) && factors.size() <= 2) {
    for (const auto text : split(factors.size() == 2 ? factors[1] : "1000", ',')) {
      const Index length = parse_extent(text);
      rows.push_back({Work::tasks, "", length, length});
    }
    return;
  }
  if (factors.size() != 3) reject(product, "WORK:TYPE:SIZE, tasks[:LENGTH], all or batches");
  for (const auto work : split(factors[0], ',')) {
    for (const auto type : split(factors[1], ',')) {
      for (const auto size : split(factors[2], ',')) rows.push_back(parse_row(work, type, size));
    }
  }
}

}  // namespace

std::string_view name_of(Work work) { return work_names.at(static_cast<std::size_t>(work)); }

std::vector<Row> parse_rows(const std::vector<std::string>& products, Target target) {
  std::vector<Row> rows;
  for (const std::string& product : products) {
    if (product == "all" || product == "batches") {
      for (const auto each : product == "all" ? full_table(target) : table_of_batches(target))
        expand(each, rows);
    } else {
      expand(product, rows);
    }
  }
  return rows;
}

}  // namespace eigentile::bench
