#include "cli/operand.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cli/print.hpp"

namespace eigentile::cli {
namespace {

template <class A>
using ElementOf = typename std::remove_cvref_t<A>::Element;

template <class T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

template <class T>
T conjugate(T value) {
  if constexpr (is_complex<T>) return std::conj(value);
  return value;
}

template <class To, class From>
Batch<To> cast(const Batch<From>& a) {
  if constexpr (std::same_as<To, From>) {
    return a;
  } else {
    Batch<To> result(a.shape(), a.rows(), a.cols());
    std::ranges::transform(a.elements(), result.elements().begin(), [](From value) {
      if constexpr (is_complex<From>) {
        return static_cast<To>(value);
      } else {
        return To(static_cast<Real<To>>(value));
      }
    });
    return result;
  }
}

template <class R, class From>
io::AnyArray with_precision(const Batch<From>& a, bool to_complex) {
  if constexpr (!is_complex<From>) {
    if (!to_complex) return cast<R>(a);
  }
  return cast<std::complex<R>>(a);
}

/// Mirrors the lower triangle, and returns whether that changed anything.
template <class T>
bool mirror_lower(View<T> a) {
  bool changed = false;
  for (Index j = 0; j < a.cols; ++j) {
    for (Index i = j; i < a.rows; ++i) {
      const T image = i == j ? T(std::real(a(i, j))) : conjugate(a(i, j));
      if (std::exchange(a(j, i), image) != image && is_finite(image)) changed = true;
    }
  }
  return changed;
}

/// The first member that it changes, if any.
template <class T>
std::optional<Index> mirror_members(const Batch<T>& a, Triangle triangle) {
  std::optional<Index> first_changed;
  for (Index k = 0; k < a.count(); ++k) {
    if (mirror_lower(triangle == Triangle::lower ? a[k] : a[k].transposed()) && !first_changed)
      first_changed = k;
  }
  return first_changed;
}

/// Makes each row of `b` a member with one column, in a batch of this shape.
void take_rows_as_vectors(Operand& b, const std::vector<Index>& shape) {
  b.array = std::visit(
      [&]<class T>(const Batch<T>& rows) -> io::AnyArray {
        return Batch<T>(io::with_column_major_members(rows.transposed()).elements(), shape, rows.cols(), 1);
      },
      b.array);
  b.is_vector = true;
}

/// As NumPy would give them.
std::vector<Index> extents_of(const Operand& operand) {
  std::vector<Index> extents = operand.batch_shape();
  extents.push_back(operand.rows());
  if (!operand.is_vector) extents.push_back(operand.cols());
  return extents;
}

std::string size_text(const Operand& operand) {
  const std::vector<Index> batch = operand.batch_shape();
  return (batch.empty() ? "" : io::shape_text(batch) + " matrices of ") +
         io::shape_text(operand.rows(), operand.cols());
}

std::string member_text(const Operand& operand, Index number) {
  const std::vector<Index> batch = operand.batch_shape();
  return batch.empty() ? "the matrix" : "matrix " + io::index_text(batch, number);
}

}  // namespace

std::vector<Index> Operand::batch_shape() const {
  return std::visit([](const auto& a) { return a.shape(); }, array);
}

Index Operand::rows() const {
  return std::visit([](const auto& a) { return a.rows(); }, array);
}

Index Operand::cols() const {
  return std::visit([](const auto& a) { return a.cols(); }, array);
}

bool Operand::has_complex_elements() const {
  return std::visit([](const auto& a) { return is_complex<ElementOf<decltype(a)>>; }, array);
}

Precision Operand::precision() const {
  const auto is_single = [](const auto& a) { return std::same_as<Real<ElementOf<decltype(a)>>, float>; };
  return std::visit(is_single, array) ? Precision::fp32 : Precision::fp64;
}

void convert(Operand& operand, Precision precision, bool to_complex) {
  operand.array = std::visit(
      [&](const auto& a) {
        return precision == Precision::fp32 ? with_precision<float>(a, to_complex)
                                            : with_precision<double>(a, to_complex);
      },
      operand.array);
}

void require_square(const Operand& operand, const std::string& command) {
  if (operand.rows() == operand.cols()) return;
  throw InvalidArgument(operand.name + ": " + command + " needs a square matrix, not " + size_text(operand));
}

void make_hermitian(const Operand& operand, Triangle triangle) {
  const auto changed = std::visit([&](const auto& a) { return mirror_members(a, triangle); }, operand.array);
  if (!changed) return;
  print_note(operand.name + ": " + member_text(operand, *changed) + " is not " +
             (operand.has_complex_elements() ? "Hermitian" : "symmetric") +
             (triangle == Triangle::lower ? "; only its lower triangle is read (--upper reads the other)"
                                          : "; only its upper triangle is read"));
}

void fit_right_side(Operand& b, const Operand& a) {
  const std::vector<Index> batch = a.batch_shape();
  if (b.batch_shape() == batch && b.rows() == a.rows()) return;
  if (batch.empty() && b.batch_shape().empty()) {
    if (b.rows() != 1 || b.cols() != a.rows()) {
      throw InvalidArgument(a.name + " has " + std::to_string(a.rows()) + " rows, but " + b.name + " has " +
                            std::to_string(b.rows()));
    }
    print_note(b.name + ": its one row is read as a column");
  } else {
    std::vector<Index> vectors = batch;
    vectors.push_back(a.rows());
    if (extents_of(b) != vectors) {
      throw InvalidArgument("for " + a.name + " the right side must be " + io::shape_text(vectors) + " or " +
                            io::shape_text(vectors) + " x N, but " + b.name + " is " +
                            io::shape_text(extents_of(b)));
    }
  }
  take_rows_as_vectors(b, batch);
}

void require_finite(const Operand& operand) {
  const auto position = std::visit(
      []<class T>(const Batch<T>& a) -> std::optional<Index> {
        const T* found = std::ranges::find_if_not(a.elements(), is_finite<T>);
        if (found == a.elements().end()) return std::nullopt;
        return found - a.elements().begin();
      },
      operand.array);
  if (!position) return;
  const Index column = *position / operand.rows();
  throw NonFiniteInput(operand.name + ": in " + member_text(operand, column / operand.cols()) +
                       ", the entry in row " + std::to_string(*position % operand.rows() + 1) + ", column " +
                       std::to_string(column % operand.cols() + 1) + " is NaN or Inf" +
                       (operand.precision() == Precision::fp32 ? " in single precision" : ""));
}

std::string describe(const Operand& operand) {
  return operand.name + ": " + size_text(operand) +
         (operand.has_complex_elements() ? ", complex" : ", real") +
         (operand.precision() == Precision::fp32 ? ", single precision" : ", double precision");
}

}  // namespace eigentile::cli
