// Each thread and each stream of the real runtime is an actor. Copies between GPUs share the links'
// bandwidth. A GPU's two streams do not slow each other here, as measured task times include that already.
#include "bench/simulate/replay.hpp"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <fstream>
#include <simgrid/s4u.hpp>

namespace eigentile::simulate {
namespace {

namespace s4u = simgrid::s4u;
using s4u::this_actor::sleep_for;

constexpr int streams = 2;
constexpr std::size_t most_tasks_in_flight = 96;
/// The host's time for a task, for each of its launches and copies, and for submitting it.
constexpr double task_seconds = 8e-6;
constexpr double call_seconds = 3e-6;
constexpr double submit_seconds = 5e-6;
/// Pageable memory, at the speed of the copying thread.
constexpr double host_bytes_per_second = 10e9;
constexpr double local_bytes_per_second = 1.3e12;

/// Actors take turns, so this needs no lock.
class Event {
 public:
  void wait() {
    if (has_happened_) return;
    waiting_.push_back(s4u::Semaphore::create(0));
    s4u::SemaphorePtr(waiting_.back())->acquire();
  }
  void set() {
    has_happened_ = true;
    for (const auto& waiter : waiting_) waiter->release();
    waiting_.clear();
  }

 private:
  bool has_happened_ = false;
  std::vector<s4u::SemaphorePtr> waiting_;
};

std::string host_name(std::size_t machine, int gpu) {
  return std::to_string(machine) + "-" + std::to_string(gpu);
}

class Machine {
 public:
  Machine(std::size_t number, const Script& script)
      : number_(number), script_(script), progress_(script.steps.size()) {
    spawn(0, [this] { drive(host); });
    for (int gpu = 0; gpu < script.gpus; ++gpu) {
      spawn(gpu, [this, gpu] { drive(gpu); });
      for (int stream = 0; stream < streams; ++stream) {
        spawn(gpu, [this, gpu, stream] { for_each_task(gpu, stream, &Machine::receive); });
        spawn(gpu, [this, gpu, stream] { for_each_task(gpu, stream, &Machine::compute); });
      }
    }
  }

  double seconds() const { return seconds_; }

 private:
  struct Progress {
    Event queued;
    Event received;
    Event ended;
  };

  s4u::Host* place(int gpu) const { return s4u::Host::by_name(host_name(number_, gpu)); }

  void spawn(int gpu, const std::function<void()>& life) {
    s4u::Actor::create("actor", place(gpu), [this, life] {
      life();
      seconds_ = std::max(seconds_, s4u::Engine::get_clock());
    });
  }

  void await(const Tasks& tasks, Event Progress::* event) {
    for (const std::size_t task : tasks) (progress_[task].*event).wait();
  }

  static bool touches_host(const Copy& copy) { return copy.source == host || copy.target == host; }

  void transfer(const Copy& copy) const {
    if (touches_host(copy)) return sleep_for(copy.bytes / host_bytes_per_second);
    if (copy.source == copy.target) return sleep_for(copy.bytes / local_bytes_per_second);
    s4u::Comm::sendto(place(copy.source), place(copy.target), static_cast<std::uint64_t>(copy.bytes));
  }

  void drive(int gpu) {
    std::deque<std::size_t> in_flight;
    for (std::size_t k = 0; k < script_.steps.size(); ++k) {
      const Step& step = script_.steps[k];
      if (step.gpu != gpu) continue;
      const double submitted = static_cast<double>(k) * submit_seconds;
      if (submitted > s4u::Engine::get_clock()) s4u::this_actor::sleep_until(submitted);
      if (!step.is_task || std::ranges::any_of(step.copies, touches_host))
        await(step.before_copies, &Progress::ended);
      for (const Copy& copy : step.copies) {
        if (!step.is_task || touches_host(copy)) transfer(copy);
      }
      if (!step.is_task) continue;
      await(step.before_copies, &Progress::queued);
      await(step.before_kernels, &Progress::queued);
      in_flight.push_back(k);
      for (; in_flight.size() > most_tasks_in_flight; in_flight.pop_front())
        progress_[in_flight.front()].ended.wait();
      sleep_for(task_seconds + call_seconds * (step.launches + static_cast<double>(step.copies.size())));
      progress_[k].queued.set();
    }
  }

  void for_each_task(int gpu, int stream, void (Machine::*action)(const Step&, Progress&)) {
    for (std::size_t k = 0; k < script_.steps.size(); ++k) {
      const Step& step = script_.steps[k];
      if (step.is_task && step.gpu == gpu && step.stream == stream) (this->*action)(step, progress_[k]);
    }
  }

  void receive(const Step& task, Progress& progress) {
    progress.queued.wait();
    await(task.before_copies, &Progress::ended);
    for (const Copy& copy : task.copies) {
      if (!touches_host(copy)) transfer(copy);
    }
    progress.received.set();
  }

  void compute(const Step& task, Progress& progress) {
    (task.copies.empty() ? progress.queued : progress.received).wait();
    await(task.before_kernels, &Progress::ended);
    sleep_for(task.kernel_seconds);
    progress.ended.set();
  }

  const std::size_t number_;
  const Script& script_;
  std::vector<Progress> progress_;
  double seconds_ = 0;
};

/// As a file, whose format outlasts SimGrid's interfaces.
void load_platform(const s4u::Engine& engine, std::span<const Script> scripts) {
  const auto path =
      std::filesystem::temp_directory_path() / ("eigentile-" + std::to_string(getpid()) + ".xml");
  std::ofstream file(path);
  file << "<?xml version='1.0'?>\n<!DOCTYPE platform SYSTEM 'https://simgrid.org/simgrid.dtd'>\n"
       << "<platform version='4.1'><zone id='machines' routing='Full'>\n";
  for (std::size_t k = 0; k < scripts.size(); ++k) {
    file << "<cluster id='" << k << "' prefix='" << k << "-' suffix='' radical='0-" << scripts[k].gpus - 1
         << "' speed='1f' bw='" << scripts[k].link.bytes_per_second << "Bps' lat='"
         << scripts[k].link.latency / 2 << "s' sharing_policy='SPLITDUPLEX'/>\n";
  }
  file << "</zone></platform>\n";
  file.close();
  engine.load_platform(path);
  std::filesystem::remove(path);
}

}  // namespace

std::vector<double> replay(std::span<const Script> scripts) {
  const s4u::Engine engine("eigentile-simulate");
  xbt_log_control_set("root.threshold:warning");
  // Plain links, with none of TCP's habits.
  for (const char* option : {"network/model:CM02", "network/crosstraffic:0", "network/TCP-gamma:1e12"})
    s4u::Engine::set_config(option);
  load_platform(engine, scripts);
  std::deque<Machine> machines;
  for (const Script& script : scripts) machines.emplace_back(machines.size(), script);
  engine.run();
  std::vector<double> seconds(machines.size());
  std::ranges::transform(machines, seconds.begin(), &Machine::seconds);
  return seconds;
}

}  // namespace eigentile::simulate
