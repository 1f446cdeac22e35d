// Turns a typed codelet and its arguments into a task that the runtime can hold. Not part of the API.
#pragma once

#include <eigentile/config.hpp>
#include <eigentile/context.hpp>
#include <eigentile/cost.hpp>
#include <eigentile/tiled_matrix.hpp>
#include <span>
#include <tuple>
#include <type_traits>
#include <typeinfo>
#include <utility>
#include <vector>

namespace eigentile::detail {

enum class Mode { in, in_out, out };

struct Access {
  Block block;
  Mode mode = Mode::in;
};

/// Where an accessed block lies on the device that runs the task.
struct Address {
  void* data = nullptr;
  Index ld = 1;
};

class TaskBody {
 public:
  explicit TaskBody(std::size_t most_accesses) { accesses.reserve(most_accesses); }
  TaskBody(const TaskBody&) = delete;
  TaskBody& operator=(const TaskBody&) = delete;
  virtual ~TaskBody() = default;

  virtual const std::type_info& codelet() const = 0;
  virtual Cost cost() const = 0;
  virtual bool runs_on_gpu() const = 0;
  /// `addresses` follow the order of `accesses`.
  virtual void run(const CpuContext& context, std::span<const Address> addresses) const = 0;
  virtual void run(const CudaContext& context, std::span<const Address> addresses) const = 0;

  std::vector<Access> accesses;
};

/// How a codelet parameter is given, stored, and handed to `cost` and to `run`. By default, by value.
template <class Parameter>
struct Binding {
  using Argument = Parameter;

  Binding(const Argument& argument, std::vector<Access>& /*accesses*/) : value(argument) {}
  Parameter shape() const { return value; }
  Parameter bind(const Context& /*context*/, std::span<const Address> /*addresses*/) const { return value; }

  Parameter value;
};

template <class Parameter, Mode mode>
struct TileBinding {
  using Element = typename Parameter::Element;
  using Argument = Region<Element>;

  TileBinding(const Argument& region, std::vector<Access>& accesses)
      : rows(region.rows()), cols(region.cols()), position(accesses.size()) {
    accesses.push_back({region.untyped(), mode});
  }
  Parameter shape() const { return {{nullptr, rows, cols, 1}}; }
  Parameter bind(const Context& /*context*/, std::span<const Address> addresses) const {
    return {{static_cast<Element*>(addresses[position].data), rows, cols, addresses[position].ld}};
  }

  Index rows;
  Index cols;
  std::size_t position;
};

template <class T>
struct Binding<In<T>> : TileBinding<In<T>, Mode::in> {
  using TileBinding<In<T>, Mode::in>::TileBinding;
};
template <class T>
struct Binding<InOut<T>> : TileBinding<InOut<T>, Mode::in_out> {
  using TileBinding<InOut<T>, Mode::in_out>::TileBinding;
};
template <class T>
struct Binding<Out<T>> : TileBinding<Out<T>, Mode::out> {
  using TileBinding<Out<T>, Mode::out>::TileBinding;
};

template <class T>
struct Binding<Scratch<T>> {
  using Argument = Scratch<T>;

  Binding(const Argument& argument, std::vector<Access>& /*accesses*/) : request(argument) {}
  Scratch<T> shape() const { return request; }
  Scratch<T> bind(const Context& context, std::span<const Address> /*addresses*/) const {
    return {context.scratch<T>(request.rows, request.cols)};
  }

  Scratch<T> request;
};

/// A parameter that is a reference gets a copy too, as the task outlives its arguments.
template <class Parameter>
using BindingOf = Binding<std::remove_cvref_t<Parameter>>;

template <class Codelet, class Signature = decltype(Codelet::cost)>
class CodeletTask;

template <class Codelet, class... Parameters>
class CodeletTask<Codelet, Cost(Parameters...)> final : public TaskBody {
 public:
  explicit CodeletTask(const typename BindingOf<Parameters>::Argument&... arguments)
      : TaskBody(sizeof...(Parameters)), bindings_{BindingOf<Parameters>(arguments, accesses)...} {}

  const std::type_info& codelet() const override { return typeid(Codelet); }
  bool runs_on_gpu() const override { return has_cuda; }
  Cost cost() const override {
    return std::apply([](const auto&... each) { return Codelet::cost(each.shape()...); }, bindings_);
  }
  void run(const CpuContext& context, std::span<const Address> addresses) const override {
    call(context, addresses);
  }
  void run(const CudaContext& context, std::span<const Address> addresses) const override {
    if constexpr (has_cuda) call(context, addresses);
  }

 private:
  static constexpr bool has_cuda =
      built_with_cuda && requires(const CudaContext& gpu, Parameters... each) { Codelet::run(gpu, each...); };

  template <class AnyContext>
  void call(const AnyContext& context, std::span<const Address> addresses) const {
    std::apply([&](const auto&... each) { Codelet::run(context, each.bind(context, addresses)...); },
               bindings_);
  }

  std::tuple<BindingOf<Parameters>...> bindings_;
};

}  // namespace eigentile::detail
