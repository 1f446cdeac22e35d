# The Python package. pip configures this file, through ../pyproject.toml.
cmake_minimum_required(VERSION 3.24)
project(eigentile_python LANGUAGES C CXX)

set(EIGENTILE_PREBUILT "" CACHE PATH
    "A build folder or an installation of eigentile, whose library is packaged in place of building one")
option(EIGENTILE_WERROR "Treat warnings as errors" OFF)
cmake_path(GET PROJECT_SOURCE_DIR PARENT_PATH repository)

find_program(EIGENTILE_CCACHE ccache)
if(EIGENTILE_CCACHE)
  foreach(language C CXX CUDA)
    set(CMAKE_${language}_COMPILER_LAUNCHER "${EIGENTILE_CCACHE}" CACHE STRING "")
  endforeach()
endif()

if(EIGENTILE_PREBUILT)
  find_library(library eigentile PATHS "${EIGENTILE_PREBUILT}" PATH_SUFFIXES lib lib64
               NO_DEFAULT_PATH NO_CACHE REQUIRED)
  execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${library}" OUTPUT_VARIABLE dynamic_section
                  COMMAND_ERROR_IS_FATAL ANY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${library}")
  string(REGEX MATCH "libeigentile\\.so\\.[0-9]+" soname "${dynamic_section}")
  string(REGEX MATCH "libcudart\\.so\\.([0-9]+)" cudart "${dynamic_section}")
  set(cuda_major "${CMAKE_MATCH_1}")
  file(REAL_PATH "${library}" library)
  add_library(eigentile::eigentile SHARED IMPORTED)
  # A build folder has only the generated header.
  set_target_properties(eigentile::eigentile PROPERTIES IMPORTED_LOCATION "${library}" IMPORTED_SONAME "${soname}"
    INTERFACE_INCLUDE_DIRECTORIES "${EIGENTILE_PREBUILT}/include;${repository}/include")
  cmake_path(REPLACE_FILENAME library libeigentile_mpi.so OUTPUT_VARIABLE link)
  if(EXISTS "${link}")
    file(REAL_PATH "${link}" mpi_library)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${mpi_library}")
  endif()
else()
  add_subdirectory("${repository}" library EXCLUDE_FROM_ALL)
  if(TARGET eigentile_mpi)
    set(mpi_library "$<TARGET_FILE:eigentile_mpi>")
  endif()
  get_directory_property(cuda_major DIRECTORY "${repository}" DEFINITION CUDAToolkit_VERSION_MAJOR)
endif()
if(NOT cuda_major)
  set(cuda_major None)
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
if(SKBUILD_SABI_COMPONENT)
  set(abi STABLE_ABI)
endif()
find_package(nanobind CONFIG REQUIRED)
nanobind_add_module(_core ${abi} NB_DOMAIN eigentile NB_SUPPRESS_WARNINGS NOMINSIZE
  binding/arrays.cpp binding/call.cpp binding/framework_memory.cpp binding/module.cpp binding/mpi.cpp
  binding/reports.cpp binding/settings.cpp binding/xla.cpp)
# Only its headers are used, so it is not imported.
execute_process(COMMAND "${Python_EXECUTABLE}" -c
                        "from importlib.metadata import distribution as d; print(d('jaxlib').locate_file('jaxlib/include'))"
                OUTPUT_VARIABLE installed_xla_headers OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_path(EIGENTILE_XLA_HEADERS xla/ffi/api/ffi.h HINTS "${installed_xla_headers}" REQUIRED
          DOC "The folder jaxlib/include. The package works with that release of JAX and later ones")
target_include_directories(_core SYSTEM PRIVATE "${EIGENTILE_XLA_HEADERS}")
target_link_libraries(_core PRIVATE eigentile::eigentile ${CMAKE_DL_LIBS})
target_compile_features(_core PRIVATE cxx_std_20)
target_compile_options(_core PRIVATE -Wall -Wextra $<$<BOOL:${EIGENTILE_WERROR}>:-Werror>)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN" CXX_SCAN_FOR_MODULES OFF)

file(CONFIGURE OUTPUT _build.py CONTENT "CUDA_MAJOR = @cuda_major@\n" @ONLY)
install(TARGETS _core LIBRARY DESTINATION eigentile)
install(FILES "${PROJECT_BINARY_DIR}/_build.py" DESTINATION eigentile)
# A wheel cannot hold links, so the library goes in once, under the name that the loader asks for.
install(FILES "$<TARGET_FILE:eigentile::eigentile>" DESTINATION eigentile
        RENAME "$<TARGET_SONAME_FILE_NAME:eigentile::eigentile>")
if(mpi_library)
  install(FILES "${mpi_library}" DESTINATION eigentile RENAME libeigentile_mpi.so)
  if(TARGET eigentile_mpi)
    add_dependencies(_core eigentile_mpi)
  endif()
endif()
# A build folder's libraries have empty entries in their search paths, and those stand for the working directory.
install(CODE [[
  cmake_policy(SET CMP0007 NEW)
  file(GLOB libraries "$ENV{DESTDIR}${CMAKE_INSTALL_PREFIX}/eigentile/libeigentile*")
  foreach(library ${libraries})
    file(READ_ELF "${library}" RUNPATH entries)
    list(FILTER entries INCLUDE REGEX "^/")
    if(library MATCHES "_mpi[.]so$")
      set(entries "$ORIGIN" ${entries})
    endif()
    list(JOIN entries ":" search_path)
    file(RPATH_SET FILE "${library}" NEW_RPATH "${search_path}")
  endforeach()
]])

# StarPU is linked in, so its licence and our changes to it travel with the wheel.
if(EIGENTILE_PREBUILT)
  find_file(starpu_licence COPYING.LGPL NO_DEFAULT_PATH NO_CACHE
            PATHS "${EIGENTILE_PREBUILT}/share/doc/eigentile/starpu" "${EIGENTILE_PREBUILT}/starpu/install"
                  "${EIGENTILE_STARPU_PREFIX}")
else()
  get_directory_property(starpu_prefix DIRECTORY "${repository}" DEFINITION eigentile_starpu_prefix)
  set(starpu_licence "${starpu_prefix}/COPYING.LGPL")
endif()
if(starpu_licence)
  install(FILES "${starpu_licence}" DESTINATION eigentile/licenses/starpu)
else()
  message(WARNING "eigentile: StarPU's licence is not in ${EIGENTILE_PREBUILT}, so do not pass this wheel on")
endif()
install(DIRECTORY "${repository}/cmake/starpu" DESTINATION eigentile/licenses FILES_MATCHING PATTERN "*.patch")
