#pragma once

namespace eigentile::kernels {

/// A driver of LAPACK can run for minutes. While this lasts, `check` is called before each large matrix
/// product of this thread, and may throw to abandon the driver.
class InterruptibleLapack {
 public:
  explicit InterruptibleLapack(void (*check)());
  InterruptibleLapack(const InterruptibleLapack&) = delete;
  InterruptibleLapack& operator=(const InterruptibleLapack&) = delete;
  ~InterruptibleLapack();
};

}  // namespace eigentile::kernels
