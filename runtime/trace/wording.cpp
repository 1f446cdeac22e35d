#include "runtime/trace/wording.hpp"

#include <cxxabi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <span>

#include "runtime/place/placement.hpp"

namespace eigentile::runtime {
namespace {

/// `amount` is in the first of `units`, and each is a thousand of the one before.
std::string with_unit(double amount, std::span<const char* const> units) {
  for (; amount >= 999.5 && units.size() > 1; units = units.subspan(1)) amount /= 1000;
  std::array<char, 320> digits{};
  const int decimals = amount < 9.995 ? 2 : (amount < 99.95 ? 1 : 0);
  std::string text(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), amount, std::chars_format::fixed, decimals).ptr);
  if (decimals > 0) text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + " " + units.front();
}

/// Zero if `text` does not begin with a character.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t k) { return k < text.size() ? static_cast<unsigned char>(text[k]) : 0; };
  const int lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  // The second byte's range rules out overlong forms, surrogates and what lies beyond Unicode.
  if (byte(1) < (lead == 0xe0 ? 0xa0 : (lead == 0xf0 ? 0x90 : 0x80))) return 0;
  if (byte(1) > (lead == 0xed ? 0x9f : (lead == 0xf4 ? 0x8f : 0xbf))) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : (lead < 0xf0 ? 3 : 4);
  for (std::size_t k = 2; k < length; ++k) {
    if ((byte(k) & 0xc0) != 0x80) return 0;
  }
  return length;
}

/// Asking CUDA would start it. The last two are WSL's and Tegra's.
bool machine_has_gpu_driver() {
  return std::ranges::any_of(std::array{"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg", "/dev/nvmap"},
                             [](const char* path) { return access(path, F_OK) == 0; });
}

std::string why_not_gpu(const Placement& placement) {
  using enum Verdict::Cause;
  const Verdict& verdict = placement.verdict;
  if (verdict.cause == kept_on_host) return "the caller keeps host data there while EIGENTILE_GPUS is auto";
  if (verdict.cause == built_without_cuda) return "this copy of eigentile was built without CUDA";
  if (verdict.cause == gpus_excluded) return "EIGENTILE_GPUS is none";
  if (verdict.cause == deterministic) return "EIGENTILE_DETERMINISTIC keeps host data there";
  if (verdict.cause == too_large)
    return "the " + size_text(placement.bytes_held) + " that it needs are not free on the GPU";
  if (verdict.cause == tried_in_a_loop)
    return "a loop of this call tries both sides, and keeps to the faster";
  if (started_gpus().empty() && !machine_has_gpu_driver()) return "no GPU was found";
  if (verdict.cause == no_gpu) return "no GPU is in working order";
  if (verdict.cause == gpu_not_started) return "no GPU has been started: see warm_up";
  if (verdict.cause == too_short) return "too short to hand to a GPU";
  if (verdict.receive_seconds >= verdict.cpu_seconds && verdict.receive_seconds > verdict.gpu_seconds / 2) {
    return "the GPU would need " + time_text(verdict.receive_seconds) + " to receive " +
           size_text(verdict.bytes_in);
  }
  const std::string text = "the GPU would need " + time_text(verdict.gpu_seconds) + " with its transfers";
  return verdict.start_seconds > 0 ? text + ", and " + time_text(verdict.start_seconds) + " to start" : text;
}

std::string gpus_text(const Placement& placement) {
  if (placement.gpu == nullptr) return "";
  std::string text = (placement.peers.empty() ? "GPU " : "GPUs ") + std::to_string(placement.gpu->ordinal());
  for (const Gpu* peer : placement.peers) text += ", " + std::to_string(peer->ordinal());
  return placement.out_of_core ? text + ", streaming through " + size_text(placement.room) : text;
}

}  // namespace

std::string time_text(double seconds) {
  return seconds == 0 ? "0" : with_unit(seconds * 1e6, std::array{"us", "ms", "s"});
}

std::string size_text(double bytes) { return with_unit(bytes, std::array{"B", "kB", "MB", "GB", "TB"}); }

std::string codelet_name(const char* mangled) {
  char* demangled = abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr);
  const std::unique_ptr<char, void (*)(void*)> owner(demangled, std::free);
  const std::string_view name = demangled != nullptr ? demangled : mangled;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t k = 0; k < name.size(); ++k) {
    if (name[k] == '<' || name[k] == '(') ++depth;
    if (name[k] == '>' || name[k] == ')') --depth;
    if (name[k] == ':' && depth == 0) begin = k + 1;
  }
  return std::string(name.substr(begin));
}

std::string valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    valid += length > 0 ? text.substr(0, length) : "\xef\xbf\xbd";
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

std::string reason_for(const Placement& placement) {
  using enum Verdict::Cause;
  const Verdict& verdict = placement.verdict;
  const std::string gpu = gpus_text(placement);
  if (verdict.cause == data_on_gpu)
    return gpu + (placement.peers.empty() ? ": the data is there" : ": the data is on the first");
  if (verdict.cause == no_cpu_budget) return gpu + ": the CPU budget is 0";
  if (verdict.cause == task_by_task) return "CPU and " + gpu + ": each task went where it would end first";
  if (!placement.planned) return "CPU: " + why_not_gpu(placement);
  if (!placement.gpu_first) return "CPU: " + time_text(verdict.cpu_seconds) + "; " + why_not_gpu(placement);
  return gpu + ": " + time_text(verdict.gpu_seconds) + " with its transfers; the CPU would need " +
         time_text(verdict.cpu_seconds);
}

}  // namespace eigentile::runtime
