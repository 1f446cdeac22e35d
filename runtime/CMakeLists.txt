add_library(eigentile_runtime OBJECT)
eigentile_precompile_headers(eigentile_runtime)
eigentile_may_include(eigentile_runtime INTERFACE runtime)

# Each folder can include only itself and those before it.
set(roots)
foreach(folder os config cores memory gpu trace data place explain graph ranks executors api)
  eigentile_include_root(runtime/${folder} root)
  list(APPEND roots "${root}")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(eigentile_built_with_cuda)
    list(FILTER sources EXCLUDE REGEX "/no_cuda[.]cpp$")
  else()
    list(FILTER sources EXCLUDE REGEX "/gpu/cuda/[^/]*$")
  endif()
  target_sources(eigentile_runtime PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES INCLUDE_DIRECTORIES "${roots}")
endforeach()

target_link_libraries(eigentile_runtime PUBLIC eigentile_headers PRIVATE eigentile_starpu eigentile_fmt
                      nlohmann_json::nlohmann_json)
# For os/private_environment.cpp, memory/blas_buffer.cpp and os/malloc_reserve.cpp.
target_link_options(eigentile_runtime INTERFACE "LINKER:--wrap=getenv,--wrap=hwloc_topology_set_io_types_filter"
                    "LINKER:--wrap=blas_memory_alloc,--wrap=blas_memory_free,--wrap=mmap"
                    "LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc")

if(eigentile_built_with_cuda)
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
endif()
