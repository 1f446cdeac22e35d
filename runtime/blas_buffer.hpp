#pragma once

namespace eigentile::runtime {

/// While it lives, this thread keeps the work buffer that our private OpenBLAS has given it. OpenBLAS would
/// fetch and return one in nearly every call, under one lock, for which many cores with small matrices queue.
/// It has a fixed number of them, so a thread keeps none between tasks.
class KeptBlasBuffer {
 public:
  KeptBlasBuffer();
  KeptBlasBuffer(const KeptBlasBuffer&) = delete;
  KeptBlasBuffer& operator=(const KeptBlasBuffer&) = delete;
  ~KeptBlasBuffer();
};

}  // namespace eigentile::runtime
