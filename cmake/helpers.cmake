# Functions shared by the WebAssembly and native builds.

# Stops unless each named variable points at a dependency's folder.
function(relayscope_require_folders)
  foreach(variable IN LISTS ARGN)
    if(NOT IS_DIRECTORY "${${variable}}")
      message(FATAL_ERROR "${variable} must name a folder. Build with `npm run build` or `npm run test:native`, "
                          "which fetch the dependencies and set it.")
    endif()
  endforeach()
endfunction()

# Sets `result` to the .cpp files below `folder`, looked for again at every build.
function(relayscope_sources result folder)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# Compiles the project's own sources to objects, not to an archive, from which the linker would drop the files that
# only register operators.
function(relayscope_objects target)
  add_library(${target} OBJECT ${ARGN})
  target_link_libraries(${target} PRIVATE relayscope_settings)
  # Parsing these is half of the time that a file takes. But ccache could not share such objects between clones.
  if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
    target_precompile_headers(${target} PRIVATE <algorithm> <array> <cmath> <functional> <map> <memory> <numeric>
      <optional> <set> <span> <string> <string_view> <unordered_map> <vector>)
  endif()
endfunction()
