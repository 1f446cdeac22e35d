#include "mpi/message_handle.hpp"

#include "mpi/pacing.hpp"

namespace eigentile::mpi {
namespace {

using runtime::Message;

struct Interface {
  Message* message;
};

Message& message_of(starpu_data_handle_t handle) {
  return *static_cast<Interface*>(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM))->message;
}

/// With no `bytes`, it is asked for the size alone.
int pack(starpu_data_handle_t handle, unsigned /*node*/, void** bytes, starpu_ssize_t* size) {
  Message& message = message_of(handle);
  *size = static_cast<starpu_ssize_t>(message.size);
  if (bytes != nullptr) *bytes = message.bytes.release();
  note_progress();
  return 0;
}

int unpack(starpu_data_handle_t handle, unsigned /*node*/, void* bytes, std::size_t size) {
  message_of(handle) = {Message::Bytes(static_cast<std::byte*>(bytes)), size};
  return 0;
}

starpu_data_interface_ops* operations() {
  static const starpu_data_copy_methods never_copied{};
  static starpu_data_interface_ops instance = [] {
    starpu_data_interface_ops made{};
    made.register_data_handle = [](starpu_data_handle_t handle, int node, void* given) {
      *static_cast<Interface*>(starpu_data_get_interface_on_node(handle, node)) =
          *static_cast<Interface*>(given);
    };
    made.copy_methods = &never_copied;
    made.get_size = [](starpu_data_handle_t) { return std::size_t{0}; };
    made.footprint = [](starpu_data_handle_t) { return std::uint32_t{0}; };
    made.interfaceid = STARPU_UNKNOWN_INTERFACE_ID;
    made.interface_size = sizeof(Interface);
    made.pack_data = pack;
    made.unpack_data = unpack;
    return made;
  }();
  return &instance;
}

}  // namespace

void share_allocator_with_starpu() {
  starpu_malloc_set_hooks([](unsigned, void** bytes, std::size_t size,
                             int) { return (*bytes = std::malloc(size)) != nullptr ? 0 : -ENOMEM; },
                          [](unsigned, void* bytes, std::size_t, int) {
                            std::free(bytes);
                            return 0;
                          });
}

starpu_data_handle_t register_message(Message& message) {
  Interface interface{&message};
  starpu_data_handle_t handle = nullptr;
  starpu_data_register(&handle, STARPU_MAIN_RAM, &interface, operations());
  return handle;
}

}  // namespace eigentile::mpi
