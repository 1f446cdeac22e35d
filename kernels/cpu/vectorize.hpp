#pragma once

#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#if __GNUC__ >= 12
#define EIGENTILE_WIDTHS "arch=x86-64-v4", "arch=x86-64-v3"
#else  // which cannot choose by those levels
#define EIGENTILE_WIDTHS "avx512f", "fma"
#endif
/// Compiles a function, with all that it calls, once for each vector width, and picks one when loaded.
#define EIGENTILE_VECTORIZE [[gnu::flatten, gnu::target_clones(EIGENTILE_WIDTHS, "default")]]
#define EIGENTILE_CHOOSES_VECTORS
#else
#define EIGENTILE_VECTORIZE
#endif

namespace eigentile::kernels {

#ifdef EIGENTILE_CHOOSES_VECTORS
[[gnu::flatten, gnu::target("avx512f,avx512vl,fma")]] void with_avx512(const auto& kernel) {
  kernel.template operator()<64>();
}
[[gnu::flatten, gnu::target("avx2,fma")]] void with_avx2(const auto& kernel) {
  kernel.template operator()<32>();
}
#endif

/// For code with explicit vectors: calls `kernel<bytes>()`, compiled for the widest that this CPU has.
void with_widest_vectors(const auto& kernel) {
#ifdef EIGENTILE_CHOOSES_VECTORS
  if (__builtin_cpu_supports("avx512vl")) return with_avx512(kernel);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(kernel);
#endif
  kernel.template operator()<16>();
}

}  // namespace eigentile::kernels
