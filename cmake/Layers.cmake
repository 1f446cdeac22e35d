# An include root that holds one link, to `layer`, which may be a subfolder.
function(eigentile_include_root layer variable)
  string(REPLACE "/" "-" name "${layer}")
  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  cmake_path(GET layer PARENT_PATH parent)
  file(MAKE_DIRECTORY "${root}/${parent}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${layer}" "${root}/${layer}" SYMBOLIC)
  set(${variable} "${root}" PARENT_SCOPE)
endfunction()

# Lets `target` include "LAYER/file.hpp" for the named layers and no others, so that a wrong dependency is a
# compile error.
function(eigentile_may_include target scope)
  foreach(layer ${ARGN})
    eigentile_include_root(${layer} root)
    target_include_directories(${target} ${scope} "${root}")
  endforeach()
endfunction()
