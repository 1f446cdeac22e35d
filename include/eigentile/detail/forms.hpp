// The allocating, asynchronous and writing forms of a routine, with their types. Not part of the API.
//
// A `Reader` turns a routine's results into what its caller gets, by `read<T, Holder>(results, execution)`.
#pragma once

#include <array>
#include <eigentile/detail/routine.hpp>
#include <eigentile/input.hpp>

namespace eigentile::detail {

/// Becomes the holder that it initialises, with no copy of the elements.
template <class Result>
struct Held {
  template <class T>
  operator Matrix<T>() const {
    return {Buffer(result.owner, result.data), result.rows, result.cols, result.device};
  }
  template <class T>
  operator Batch<T>() const {
    const std::vector<Index> shape = result.shape();
    const Matrix<T> elements(Buffer(result.owner, result.data), result.rows * result.cols,
                             checked_product(shape), result.device);
    return result.row_stride == 1 && result.col_stride == result.rows
               ? Batch<T>(elements, shape, result.rows, result.cols)
               : Batch<T>(elements, shape, result.cols, result.rows).transposed();
  }
  template <class T>
  operator TiledMatrix<T>() const {
    return TiledMatrix<T>(result);
  }

  const Result& result;
};

/// Reads a struct with these results as its fields.
template <template <class, template <class> class> class Struct, std::size_t... numbers>
struct AsStruct {
  template <class T, template <class> class Holder, class Result>
  static Struct<T, Holder> read(const std::vector<Result>& results, const Execution& /*execution*/) {
    return {Held<Result>{results[numbers]}...};
  }
};

/// Reads one result, whose elements are `Element<T>`.
template <template <class> class Element, std::size_t number>
struct AsOne {
  template <class T, template <class> class Holder, class Result>
  static Holder<Element<T>> read(const std::vector<Result>& results, const Execution& /*execution*/) {
    return Held<Result>{results[number]};
  }
};

/// Reads the only result, which has the input's type.
using AsMatrix = AsOne<std::type_identity_t, 0>;

template <class Reader, ArrayInput A, class... More>
auto solve_as(const Routine& routine, const Execution& execution, Statuses* statuses, const A& a,
              const More&... more) {
  const std::vector<Array> results =
      solve(routine, std::array{array_of(a), array_of(more)...}, execution, statuses);
  if constexpr ((BatchInput<A> || ... || BatchInput<More>)) {
    return Reader::template read<ElementOf<A>, Batch>(results, execution);
  } else {
    return Reader::template read<ElementOf<A>, Matrix>(results, execution);
  }
}

/// Throws InvalidArgument unless they are equal.
void require_one_length(std::string_view routine, std::size_t of_a, std::size_t of_b);

template <class Reader, ListInput A, class... More>
auto solve_as(const Routine& routine, const Execution& execution, Statuses* statuses, const A& a,
              const More&... more) {
  (require_one_length(routine.name, a.size(), more.size()), ...);
  std::vector<std::vector<Array>> members(a.size());
  for (std::size_t k = 0; k < a.size(); ++k) members[k] = {array_of(a[k]), array_of(more[k])...};

  std::vector<Array> results;
  const auto read = [&] { return Reader::template read<ElementOf<A>, Matrix>(results, execution); };
  std::vector<decltype(read())> answers(a.size());
  for (const auto& group : solve_list(routine, members, execution, statuses).groups) {
    for (Index k = 0; k < std::ssize(group.numbers); ++k) {
      results.clear();
      for (const Array& result : group.results) results.push_back(result.member(k));
      answers[group.numbers[k]] = read();
    }
  }
  return answers;
}

template <class Reader, MatrixInput A, class... More>
auto start_as(const Routine& routine, const Execution& execution, const A& a, const More&... more) {
  return Reader::template read<ElementOf<A>, TiledMatrix>(
      start(routine, std::array{array_of(a), array_of(more)...}, execution), execution);
}

/// In the order of the routine's results, and the statuses last. Callers name this type, as nvcc 13.0
/// mistranslates a bare list.
using OutputArrays = std::initializer_list<std::optional<Array>>;

inline void solve_into(Routine routine, std::initializer_list<Array> inputs, OutputArrays outputs,
                       const Execution& execution) {
  routine.with_statuses = std::rbegin(outputs)->has_value();
  solve(routine, {inputs.begin(), inputs.size()}, execution, nullptr,
        [&](std::size_t number, const Array&) { return outputs.begin()[number]; });
}

}  // namespace eigentile::detail
