#include "tests/soak/replays.hpp"

#include <deque>

#include "tests/contention/neighbours.hpp"
#include "tests/streams/stream.hpp"
#include "tests/streams/workloads.hpp"

namespace eigentile::test {
namespace {

class Replay {
 public:
  explicit Replay(const StreamWorkload& work)
      : name_(work.name),
        input_(work.input(1)),
        spoilt_(work.input(2, true)),
        quiet_bits_(bits_of(work.call(input_, {}))),
        a_(work.input(0)),
        graph_(stream_, [&] { results_ = work.call(a_, {.stream = stream_}); }) {}

  /// A failure comes first, so that no result is left over from the last time.
  void run() {
    for (const Matrix<float>* input : {&spoilt_, &input_}) {
      stream_.copy(*input, a_);
      graph_.replay(stream_);
    }
    if (bits_of(results_) != quiet_bits_)
      throw std::runtime_error("a replay of " + name_ + " has other bits");
  }

 private:
  std::string name_;
  Matrix<float> input_, spoilt_;
  std::string quiet_bits_;
  Matrix<float> a_;
  Results results_;
  OwnStream stream_;
  CapturedGraph graph_;
};

}  // namespace

std::function<void()> replays_on_a_busy_gpu() {
  const auto replays = std::make_shared<std::deque<Replay>>();
  for (const StreamWorkload& work : stream_workloads()) replays->emplace_back(work);
  return [replays, neighbours = std::make_shared<Neighbours>(), next = std::size_t{0}]() mutable {
    (*replays)[next++ % replays->size()].run();
    if (neighbours->launches() < 0) throw std::runtime_error("the other streams' work has failed");
  };
}

}  // namespace eigentile::test
