// A message as StarPU data. Its size is not known to the receiver, and its bytes change hands with no copy.
#pragma once

#include <starpu.h>

#include "runtime/ranks/transport.hpp"

namespace eigentile::mpi {

/// Before StarPU starts.
void share_allocator_with_starpu();

/// Sending the handle empties the message, and receiving fills it.
starpu_data_handle_t register_message(runtime::Message& message);

}  // namespace eigentile::mpi
