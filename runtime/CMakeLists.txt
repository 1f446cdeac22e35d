add_library(eigentile_runtime OBJECT
  os/address_space.cpp cores/backlog.cpp memory/blas_buffer.cpp cores/budget.cpp gpu/bus.cpp place/cost_model.cpp os/cpu_allocation.cpp place/gpu_plan.cpp
  graph/early_fetch.cpp executors/execute.cpp os/fork.cpp gpu/gpu_choice.cpp gpu/gpu_limits.cpp graph/graph.cpp memory/host_memory.cpp api/lifetime.cpp
  os/malloc_reserve.cpp api/memory.cpp memory/memory_pool.cpp api/operation.cpp place/placement.cpp os/private_environment.cpp data/replicas.cpp
  gpu/residents.cpp cores/scheduler.cpp config/settings.cpp executors/starpu_executor.cpp executors/starpu_workers.cpp data/storage.cpp os/thread.cpp)
target_sources(eigentile_runtime PRIVATE
  explain/account.cpp explain/graphviz.cpp explain/report_text.cpp trace/trace.cpp trace/trace_file.cpp
  trace/wording.cpp)
target_sources(eigentile_runtime PRIVATE
  cores/ledger/claim_audit.cpp cores/ledger/directory.cpp cores/ledger/foreign_load.cpp cores/ledger/membership.cpp cores/ledger/record.cpp
  cores/ledger/record_file.cpp cores/ledger/shares.cpp cores/ledger/status.cpp cores/ledger/topology.cpp cores/ledger/worker_affinity.cpp)
eigentile_may_include(eigentile_runtime PUBLIC runtime)
target_link_libraries(eigentile_runtime PUBLIC eigentile_headers PRIVATE eigentile_starpu)
# For os/private_environment.cpp, memory/blas_buffer.cpp and os/malloc_reserve.cpp.
target_link_options(eigentile_runtime INTERFACE "LINKER:--wrap=getenv,--wrap=hwloc_topology_set_io_types_filter"
                    "LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free,--wrap=mmap"
                    "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")

if(eigentile_built_with_cuda)
  target_sources(eigentile_runtime PRIVATE gpu/cuda/architectures.cpp gpu/cuda/copies.cpp gpu/cuda/cuda_gpu.cpp gpu/cuda/devices.cpp
                 gpu/cuda/driver.cpp gpu/cuda/hardware.cpp gpu/cuda/compute_stream.cpp gpu/cuda/nvtx.cpp gpu/cuda/pci_address.cpp
                 gpu/cuda/queueing.cpp gpu/cuda/watching.cpp)
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  if(architectures MATCHES "^(native|all|all-major)$")
    string(MAKE_C_IDENTIFIER "${architectures}" group)
    string(TOUPPER "${group}" group)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES_${group}})
  endif()
  list(JOIN architectures "," architectures)
  set_source_files_properties(gpu/cuda/architectures.cpp PROPERTIES
                              COMPILE_DEFINITIONS "EIGENTILE_CUDA_ARCHITECTURES=\"${architectures}\"")
  target_link_libraries(eigentile_runtime PRIVATE eigentile_cuda_libraries)
else()
  target_sources(eigentile_runtime PRIVATE gpu/no_cuda.cpp)
endif()
