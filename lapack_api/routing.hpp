// Chooses between the library and the next LAPACK for one call.
//
// The next LAPACK checks the arguments, calls xerbla and answers workspace queries. It also gets every call
// that we fail on, so NaN and `info` do what they did. A solver must therefore leave the inputs as they were
// unless it succeeds.
#pragma once

#include <eigentile/eigentile.hpp>
#include <functional>

#include "lapack_api/next.hpp"

namespace eigentile::lapack_api {

/// Thrown by a solver that leaves a call to the next LAPACK.
struct Declined {
  const char* reason;
};

/// The routine that was called, and from where.
struct Entry {
  const char* symbol;
  const void* caller;

  NextRoutine next() const { return find_next(symbol, caller); }
};

/// The arrays whose lengths a routine is told. Those that it lacks are null.
template <class T>
struct Workspace {
  T* work;
  const Int* lwork;
  Real<T>* rwork = nullptr;
  const Int* lrwork = nullptr;
  Int* iwork = nullptr;
  const Int* liwork = nullptr;

  IfComplex<T, Real<T>*> rwork_if_complex() const { return if_complex(rwork); }
  IfComplex<T, const Int*> lrwork_if_complex() const { return if_complex(lrwork); }

 private:
  template <class A>
  static IfComplex<T, A> if_complex([[maybe_unused]] A argument) {
    if constexpr (is_complex<T>) {
      return argument;
    } else {
      return {};
    }
  }
};

/// What a routine says of a call. It is not asked unless the integers are ours.
struct Demands {
  Index rows;
  Index cols;
  /// The order of a square matrix from which we are the faster.
  Index least_order;
  /// The lengths of work, rwork and iwork that LAPACK's documentation calls enough.
  std::array<Index, 3> enough;
};

bool is_small(const Demands& demands);
/// Counts a call for the summary. A null reason stands for one that we took.
void count(const Entry& entry, const char* reason);
/// Null if it succeeds, and otherwise the reason.
const char* attempt(const std::function<void()>& solve);

/// `original(next, workspace)` makes the caller's own call, and `solve()` does its work.
template <class T>
void route(const Entry& entry, const Workspace<T>& given, Int* info, const auto& original,
           const auto& describe, const auto& solve) {
  const NextRoutine next = entry.next();
  const auto decline = [&](const char* reason) {
    count(entry, reason);
    original(next, given);
  };
  if (!next.has_our_integers) return decline("64-bit integers");
  const std::array lengths{given.lwork, given.lrwork, given.liwork};
  if (std::ranges::any_of(lengths, [](const Int* length) { return length != nullptr && *length == -1; }))
    return original(next, given);
  const Demands demands = describe();
  if (is_small(demands)) return decline("small");

  constexpr Int query = -1;
  T work{};
  Real<T> rwork{};
  Int iwork{};
  original(next, Workspace<T>{&work, &query, &rwork, &query, &iwork, &query});
  if (*info != 0) return count(entry, "a bad argument");
  const std::array<double, 3> best{std::real(work), rwork, static_cast<double>(iwork)};
  for (std::size_t k = 0; k < lengths.size(); ++k) {
    const bool is_enough =
        lengths[k] == nullptr || *lengths[k] >= demands.enough[k] || (best[k] >= 1 && *lengths[k] >= best[k]);
    if (!is_enough) return decline("little workspace");
  }

  if (const char* reason = attempt(solve)) return decline(reason);
  count(entry, nullptr);
  *info = 0;
  given.work[0] = work;
  if (given.lrwork != nullptr) given.rwork[0] = rwork;
  if (given.liwork != nullptr) given.iwork[0] = iwork;
}

inline bool is(Flag flag, char capital) { return (*flag & ~0x20) == capital; }

template <class T>
View<T> matrix(T* data, Index rows, Index cols, const Int* ld) {
  return {data, rows, cols, 1, *ld};
}

template <class T>
View<T> vector(T* data, Index length) {
  return column_major(data, length, 1);
}

/// Of the target's size.
template <class S, class T>
void assign(const View<T>& target, const View<S>& source) {
  for (Index j = 0; j < target.cols; ++j) {
    for (Index i = 0; i < target.rows; ++i) {
      target(i, j) = source(i, j);
      if constexpr (is_complex<T>) {
        if (source.conjugated) target(i, j) = std::conj(target(i, j));
      }
    }
  }
}

}  // namespace eigentile::lapack_api

/// Begins the definition of an exported routine. In its body, EIGENTILE_ENTRY is the `Entry`.
#define EIGENTILE_EXPORT extern "C" __attribute__((visibility("default"))) void
#define EIGENTILE_ENTRY \
  Entry { __func__, __builtin_return_address(0) }
