# The relaxed variant under AddressSanitizer, for `npm run test:sanitized`. Only the code that works on the SIMD
# kernels' buffers is compiled again: core/backend/simd/, XNNPACK's microkernels, and the allocation and copying of
# tensors. The other objects are the ordinary ones.
include("${CMAKE_CURRENT_LIST_DIR}/xnnpack/microkernels.cmake")
set(microkernel_sources ${XNNPACK_COMMON_SOURCES} ${XNNPACK_RELAXED_SOURCES})
list(TRANSFORM microkernel_sources PREPEND "${RELAYSCOPE_XNNPACK_DIR}/src/")
add_library(sanitized_microkernels OBJECT ${microkernel_sources})
target_compile_options(sanitized_microkernels PRIVATE "SHELL:-include math.h")

relayscope_objects(sanitized_simd ${simd_sources} core/base/buffer.cpp core/base/copy.cpp)
target_compile_definitions(sanitized_simd PRIVATE RELAYSCOPE_CHECK_OVERRUNS)

foreach(target sanitized_microkernels sanitized_simd)
  relayscope_use_xnnpack(${target})
  target_compile_options(${target} PRIVATE -O1 -mrelaxed-simd -fsanitize=address)
  set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endforeach()

set(sanitizer_options "${PROJECT_SOURCE_DIR}/tests/sanitized/options.js")
# The linker keeps the first copy of an inline function, so the instrumented objects come first.
add_executable(sanitized EXCLUDE_FROM_ALL $<TARGET_OBJECTS:sanitized_simd> $<TARGET_OBJECTS:sanitized_microkernels>
  "$<FILTER:${core_objects},EXCLUDE,core/base/(buffer|copy)\\.cpp>" $<TARGET_OBJECTS:bindings>)
set_target_properties(sanitized PROPERTIES LINK_DEPENDS "${prelude};${sanitizer_options}"
  OUTPUT_NAME relayscope-relaxed SUFFIX .js RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/sanitized")
target_link_libraries(sanitized PRIVATE deflate "${RELAYSCOPE_KERNELS_DIR}/libpthreadpool_shim.a")
target_link_options(sanitized PRIVATE ${link_options} ${dev_options} -mrelaxed-simd -fsanitize=address
  "--pre-js=${sanitizer_options}" -sEXPORTED_RUNTIME_METHODS=HEAPU8,wasmMemory -sMAXIMUM_MEMORY=2GB)
