#include "lapack_api/routing.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <mutex>

namespace eigentile::lapack_api {
namespace {

bool is_set(const char* variable) {
  const char* value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing here sets one
  return value != nullptr && *value != '\0' && std::string_view(value) != "0";
}

/// Is never destroyed, as other threads and later exit handlers may still make calls.
class Summary {
 public:
  static Summary& get() {
    static auto* const summary = new Summary;
    return *summary;
  }

  void count(std::string_view symbol, const char* reason) {
    const std::lock_guard lock(mutex_);
    ++calls_[{std::string(symbol.substr(0, symbol.size() - 1)),
              reason == nullptr ? "taken" : std::string("not taken: ") + reason}];
  }

 private:
  Summary() {
    pthread_atfork([] { get().mutex_.lock(); }, [] { get().mutex_.unlock(); },
                   [] {
                     get().calls_.clear();
                     get().mutex_.unlock();
                   });
    static_cast<void>(std::atexit([] { get().print(); }));
  }

  void print() {
    const std::lock_guard lock(mutex_);
    static_cast<void>(std::fprintf(stderr, "libeigentile_lapack, in process %d:\n", getpid()));
    for (const auto& [kind, calls] : calls_)
      static_cast<void>(
          std::fprintf(stderr, "%9ld  %-8s%s\n", calls, kind.first.c_str(), kind.second.c_str()));
  }

  std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, long> calls_;
};

}  // namespace

bool is_small(const Demands& demands) {
  static const bool every_size = is_set("EIGENTILE_EVERY_SIZE");
  const auto order = static_cast<double>(std::min(demands.rows, demands.cols));
  const auto length = static_cast<double>(std::max(demands.rows, demands.cols));
  const auto least = static_cast<double>(every_size ? 1 : demands.least_order);
  return order < 1 || length * order * order < least * least * least;
}

void count(const Entry& entry, const char* reason) {
  static const bool is_wanted = is_set("EIGENTILE_SUMMARY");
  if (is_wanted) Summary::get().count(entry.symbol, reason);
}

const char* attempt(const std::function<void()>& solve) {
  try {
    solve();
    return nullptr;
  } catch (const Declined& declined) {
    return declined.reason;
  } catch (const NonFiniteInput&) {
    return "NaN or Inf";
  } catch (const InvalidArgument&) {
    return "a bad setting of eigentile's";
  } catch (const NumericalError&) {
    return "a numerical failure";
  } catch (const std::exception&) {
    return "no memory, or nothing to run on";
  }
}

}  // namespace eigentile::lapack_api
