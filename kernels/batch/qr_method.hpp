// Which of a GPU's kernels factors the members of a batch. The limits are where their times cross.
#pragma once

#include <algorithm>

#include "kernels/arithmetic.hpp"

namespace eigentile::kernels::batch {

enum class QrMethod { tiny, in_registers, unblocked, in_lock_step };

template <class T>
inline constexpr int largest_tiny_side = for_type<T>(24, 24, 18, 16);

/// What one lane's registers hold beside as much of a reflector.
template <class T>
inline constexpr int column_entries_in_lane = sizeof(T) <= 8 ? 32 : 16;

/// A `light` one is R alone, of no more members than multiprocessors.
enum class QrLoad { with_q, r_alone, light };

template <class T>
constexpr QrMethod qr_method(Index rows, Index cols, QrLoad load = QrLoad::with_q) {
  constexpr Index most_lanes = 32;
  // Each panel of columns reads all the earlier reflectors again.
  const Index most_kibibytes = load == QrLoad::with_q ? 512 : (load == QrLoad::r_alone ? 768 : 1024);
  const Index most_reflector_entries = (most_kibibytes << 10) / Index{sizeof(T)};
  constexpr Index most_unblocked_reflectors = 32;
  const Index reflectors = std::min(rows, cols);
  if (std::max(rows, cols) <= largest_tiny_side<T>) return QrMethod::tiny;
  if (rows <= most_lanes * column_entries_in_lane<T> && rows * reflectors <= most_reflector_entries)
    return QrMethod::in_registers;
  return reflectors <= most_unblocked_reflectors ? QrMethod::unblocked : QrMethod::in_lock_step;
}

}  // namespace eigentile::kernels::batch
