// The environment that our private StarPU and OpenBLAS see.
//
// Some of their settings exist only as variables, and those of the host program are meant for its own
// copies. setenv is unsafe in a threaded host and leaks to its children, so the linker sends this
// library's calls of getenv here instead (--wrap).
#include <string_view>

namespace {

/// OpenBLAS falls back to SSE3 kernels on an Intel CPU that is newer than itself.
const char* best_openblas_kernels() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) return "SkylakeX";
  if (__builtin_cpu_is("intel") && __builtin_cpu_supports("avx2")) return "Haswell";
#endif
  return nullptr;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the names
extern "C" const char* __real_getenv(const char* name);

extern "C" const char* __wrap_getenv(const char* name) {
  const std::string_view variable = name;
  if (variable == "STARPU_SILENT" || variable == "STARPU_WORKERS_NOBIND" || variable == "STARPU_MPI_NOBIND")
    return "1";
  if (variable == "STARPU_WORKERS_GETBIND") return "0";
  if (variable.starts_with("STARPU_")) return nullptr;
  // With one thread OpenBLAS starts no pool.
  if (variable == "OPENBLAS_NUM_THREADS") return "1";
  const char* value = __real_getenv(name);
  return value == nullptr && variable == "OPENBLAS_CORETYPE" ? best_openblas_kernels() : value;
}

/// StarPU asks hwloc for every I/O device, and uses none. Finding them takes most of its start, and with
/// hwloc's plugins installed it probes X displays over the network.
extern "C" int __wrap_hwloc_topology_set_io_types_filter(void* /*topology*/, int /*filter*/) { return 0; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
