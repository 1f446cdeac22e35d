// StarPU-MPI's thread polls in short bursts, each on a token of the CPU budget, and naps between them.
#pragma once

namespace eigentile::mpi {

/// A request is being posted or has moved on, so more is likely to follow soon.
void note_progress();

/// With no request pending: returns once the thread has stopped calling MPI.
void wait_until_thread_sleeps();

}  // namespace eigentile::mpi
