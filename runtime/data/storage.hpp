// A tiled matrix as the runtime holds it: its replicas, its distribution, and the operations that write it.
#pragma once

#include <eigentile/detail/task_body.hpp>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/data/distribution.hpp"
#include "runtime/data/replicas.hpp"

namespace eigentile::runtime {

using detail::Block;
class Directory;

/// An operation, as the matrices that it writes see it.
class Writer {
 public:
  /// Whether all tasks submitted so far have ended.
  virtual bool idle() = 0;
  virtual bool succeeded() = 0;
  /// Waits for the tasks submitted so far, makes this the thread's last report, and throws the failure.
  virtual void wait() = 0;
  /// Adds the fetching of a result to the report.
  virtual void count_fetch(const Traffic& traffic) = 0;
  virtual bool is_planned_for_gpu() const = 0;

 protected:
  ~Writer() = default;
};

class Storage final : public Replicas {
 public:
  using Replicas::Replicas;

  /// Both are for the thread that submits the tasks that write the matrix.
  void distribute(const Distribution& distribution) { distribution_ = distribution; }
  /// The owner of the block's first entry, before it is taken modulo the number of GPUs or ranks.
  Index owner_of(const Block& block) const;
  bool follows_tasks() const { return distribution_.follows_tasks; }

  /// Operations that write here and are unfinished, or failed.
  std::vector<std::shared_ptr<Writer>> writers();
  /// The same, without `writer`, which is mostly the only one.
  std::vector<std::shared_ptr<Writer>> other_writers(const Writer& writer);
  void add_writer(const std::shared_ptr<Writer>& writer);
  /// Whether any of them has tasks in flight.
  bool is_pending();

  /// Belongs to the StarPU executor, which keeps the handles of the tiles here.
  std::shared_ptr<void> handles;
  /// Null unless the matrix is distributed over ranks.
  std::shared_ptr<Directory> directory;

 private:
  Distribution distribution_;
  // Not the replicas' lock, which a transfer holds for long: submission must not wait for one.
  std::mutex submission_mutex_;
  std::vector<std::shared_ptr<Writer>> writers_;
};

/// All of a new matrix. The arguments are those of `Replicas`.
Block make_matrix(const detail::Layout& layout, Buffer elements, Index ld, bool has_values);

}  // namespace eigentile::runtime
