# XNNPACK's microkernels and pthreadpool as WebAssembly archives. A project of its own, so that the result can be
# cached outside the checkout. XNNPACK's own CMakeLists.txt does not support Emscripten.
cmake_minimum_required(VERSION 3.20)
project(relayscope_kernels LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 17)

include(settings.cmake)
include(microkernels.cmake)
add_compile_options(${RELAYSCOPE_WASM_FEATURES} -O3)
add_compile_definitions(NDEBUG)
include_directories("${RELAYSCOPE_PTHREADPOOL_DIR}/include" "${RELAYSCOPE_FXDIV_DIR}/include")

function(add_archive target folder)
  list(TRANSFORM ARGN PREPEND "${folder}/src/")
  add_library(${target} STATIC ${ARGN})
  target_include_directories(${target} PRIVATE "${folder}/include" "${folder}/src")
  install(TARGETS ${target} DESTINATION .)
endfunction()

add_archive(xnnpack_strict "${RELAYSCOPE_XNNPACK_DIR}" ${XNNPACK_COMMON_SOURCES} ${XNNPACK_STRICT_SOURCES})
add_archive(xnnpack_relaxed "${RELAYSCOPE_XNNPACK_DIR}" ${XNNPACK_COMMON_SOURCES} ${XNNPACK_RELAXED_SOURCES})
foreach(target xnnpack_strict xnnpack_relaxed)
  target_compile_definitions(${target} PRIVATE ${RELAYSCOPE_XNNPACK_DEFINITIONS})
  target_compile_options(${target} PRIVATE "SHELL:-include math.h") # Some sources use rint() without it.
endforeach()
target_compile_options(xnnpack_relaxed PRIVATE -mrelaxed-simd)

add_archive(pthreadpool_shim "${RELAYSCOPE_PTHREADPOOL_DIR}" shim.c)
add_archive(pthreadpool_threads "${RELAYSCOPE_PTHREADPOOL_DIR}" portable-api.c memory.c pthreads.c)
target_compile_options(pthreadpool_threads PRIVATE -pthread)
