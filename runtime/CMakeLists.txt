add_library(eigentile_runtime OBJECT
  address_space.cpp backlog.cpp blas_buffer.cpp budget.cpp bus.cpp cost_model.cpp cpu_allocation.cpp distribution.cpp
  early_fetch.cpp execute.cpp fork.cpp gpu_choice.cpp gpu_limits.cpp graph.cpp host_memory.cpp lifetime.cpp
  malloc_reserve.cpp memory.cpp memory_pool.cpp operation.cpp placement.cpp private_environment.cpp replicas.cpp
  residents.cpp scheduler.cpp settings.cpp starpu_executor.cpp starpu_workers.cpp storage.cpp thread.cpp)
target_sources(eigentile_runtime PRIVATE
  explain/account.cpp explain/graphviz.cpp explain/report_text.cpp explain/trace.cpp explain/trace_file.cpp
  explain/wording.cpp)
target_sources(eigentile_runtime PRIVATE
  ledger/claim_audit.cpp ledger/directory.cpp ledger/foreign_load.cpp ledger/membership.cpp ledger/record.cpp
  ledger/record_file.cpp ledger/shares.cpp ledger/status.cpp ledger/topology.cpp ledger/worker_affinity.cpp)
eigentile_may_include(eigentile_runtime PUBLIC runtime)
target_link_libraries(eigentile_runtime PUBLIC eigentile_headers PRIVATE eigentile_starpu)
# For private_environment.cpp, blas_buffer.cpp and malloc_reserve.cpp.
target_link_options(eigentile_runtime INTERFACE "LINKER:--wrap=getenv,--wrap=hwloc_topology_set_io_types_filter"
                    "LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free,--wrap=mmap"
                    "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")

if(eigentile_built_with_cuda)
  target_sources(eigentile_runtime PRIVATE cuda/architectures.cpp cuda/copies.cpp cuda/cuda_gpu.cpp cuda/devices.cpp
                 cuda/driver.cpp cuda/hardware.cpp cuda/lane.cpp cuda/nvtx.cpp cuda/pci_address.cpp
                 cuda/queueing.cpp cuda/watching.cpp)
  set(architectures ${CMAKE_CUDA_ARCHITECTURES})
  if(architectures MATCHES "^(native|all|all-major)$")
    string(MAKE_C_IDENTIFIER "${architectures}" group)
    string(TOUPPER "${group}" group)
    set(architectures ${CMAKE_CUDA_ARCHITECTURES_${group}})
  endif()
  list(JOIN architectures "," architectures)
  set_source_files_properties(cuda/architectures.cpp PROPERTIES
                              COMPILE_DEFINITIONS "EIGENTILE_CUDA_ARCHITECTURES=\"${architectures}\"")
  target_link_libraries(eigentile_runtime PRIVATE eigentile_cuda_libraries)
else()
  target_sources(eigentile_runtime PRIVATE no_cuda.cpp)
endif()
