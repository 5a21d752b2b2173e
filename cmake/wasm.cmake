# The WebAssembly build: three variants, each linked for release and for development from the same objects.
include("${CMAKE_CURRENT_LIST_DIR}/xnnpack/settings.cmake")
relayscope_require_folders(RELAYSCOPE_XNNPACK_DIR RELAYSCOPE_PTHREADPOOL_DIR RELAYSCOPE_KERNELS_DIR)
add_compile_options(${RELAYSCOPE_WASM_FEATURES} -fwasm-exceptions)
add_compile_definitions(NDEBUG)
include("${CMAKE_CURRENT_LIST_DIR}/core.cmake")

# Code that touches every element is optimised for speed. Code that walks a graph is made as small as can be, since an
# engine must compile it before the first result. Readers and analyses, which do some of each, lie between.
# A decoder goes through thousands of small nodes at every step, so what each of them meets is optimised for speed too.
set(every_step "run/(run|reshaped_plan)\\.|backend/(backend|dispatcher)\\.|ir/(call|deduce|value)\\.")
foreach(source IN LISTS core_sources)
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${source}")
  if(path MATCHES "^core/(analysis/diagnosis/|compare/|formats/|backend/loops/evaluate/|base/base64)")
    list(APPEND sources_Os "${source}")
  elseif(path MATCHES "^core/(backend|builder|export|facts|import|ir|model|passes|run)/"
         AND NOT path MATCHES "^core/(model/fill|${every_step})")
    list(APPEND sources_Oz "${source}")
  else()
    list(APPEND sources_O2 "${source}")
  endif()
endforeach()
foreach(level O2 Os Oz)
  relayscope_objects(core_${level} ${sources_${level}})
  target_compile_options(core_${level} PRIVATE -${level})
  list(APPEND core_objects $<TARGET_OBJECTS:core_${level}>)
endforeach()

relayscope_sources(binding_sources wasm/bindings)
relayscope_objects(bindings ${binding_sources})
target_compile_options(bindings PRIVATE -Oz)

function(relayscope_use_xnnpack target)
  target_compile_definitions(${target} PRIVATE ${RELAYSCOPE_XNNPACK_DEFINITIONS})
  target_include_directories(${target} SYSTEM PRIVATE
    "${RELAYSCOPE_XNNPACK_DIR}/include" "${RELAYSCOPE_XNNPACK_DIR}/src" "${RELAYSCOPE_PTHREADPOOL_DIR}/include")
endfunction()

foreach(flavour strict relaxed)
  relayscope_objects(simd_${flavour} ${simd_sources})
  target_compile_options(simd_${flavour} PRIVATE -O3)
  relayscope_use_xnnpack(simd_${flavour})
endforeach()
target_compile_options(simd_relaxed PRIVATE -mrelaxed-simd)

set(prelude "${PROJECT_SOURCE_DIR}/wasm/bindings/prelude.js")
set(link_options
  -fwasm-exceptions -msimd128 -lembind --no-entry "--pre-js=${prelude}"
  -sMODULARIZE -sEXPORT_ES6 -sEXPORT_NAME=createRelayscope -sENVIRONMENT=web,worker,node
  -sFILESYSTEM=0 -sSTACK_SIZE=4MB
  -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB
  # Each growth costs the engine a garbage collection, and pages that are never touched cost nothing.
  -sINITIAL_MEMORY=32MB -sMEMORY_GROWTH_GEOMETRIC_STEP=1.0 -sMEMORY_GROWTH_GEOMETRIC_CAP=96MB
  -sABORTING_MALLOC=0 # Running out of memory is an error to report, not the end of the module.
  -sDYNAMIC_EXECUTION=0 # A content security policy without unsafe-eval forbids `new Function`.
  -sEXPORTED_FUNCTIONS=_malloc,_free
  # The glue ignores any of Emscripten's own settings that is not named here, and the default list varies by release.
  -sINCOMING_MODULE_JS_API=locateFile,wasmBinary
  -Wno-version-check) # conda-forge's Emscripten is paired with a newer Binaryen than it asks for.
# This one release makes the memory a resizable buffer by default, which browsers' TextDecoder refuses.
if(EMSCRIPTEN_VERSION VERSION_EQUAL 6.0.2)
  list(APPEND link_options -sGROWABLE_ARRAYBUFFERS=0)
endif()
# An engine compiles a function when it is first called, and again once it is busy, in more than linear time. Merging
# each large function into its one caller would have it compile what never runs, ahead of the kernels.
set(release_options -O3 -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=60)
set(dev_options -O1 --profiling-funcs) # Below -O2 the link skips wasm-opt.

# Adds the targets release_<variant> and dev_<variant>, which write relayscope-<variant>.{js,wasm}.
# Not .mjs, which stock web servers send with a type that browsers refuse.
function(relayscope_variant variant flavour pool)
  foreach(mode release dev)
    set(target ${mode}_${variant})
    add_executable(${target} ${core_objects} $<TARGET_OBJECTS:simd_${flavour}> $<TARGET_OBJECTS:bindings>)
    set_target_properties(${target} PROPERTIES LINK_DEPENDS "${prelude}"
      OUTPUT_NAME relayscope-${variant} SUFFIX .js RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${mode}")
    target_link_libraries(${target} PRIVATE
      deflate "${RELAYSCOPE_KERNELS_DIR}/libxnnpack_${flavour}.a" "${RELAYSCOPE_KERNELS_DIR}/libpthreadpool_${pool}.a")
    target_link_options(${target} PRIVATE ${link_options} ${${mode}_options} ${ARGN})
  endforeach()
  set_target_properties(dev_${variant} PROPERTIES EXCLUDE_FROM_ALL ON)
endfunction()

relayscope_variant(strict strict shim -sEXPORTED_RUNTIME_METHODS=HEAPU8,wasmMemory)
relayscope_variant(relaxed relaxed shim -mrelaxed-simd -sEXPORTED_RUNTIME_METHODS=HEAPU8,wasmMemory)
relayscope_variant(threads relaxed threads -mrelaxed-simd -sEXPORTED_RUNTIME_METHODS=HEAPU8,wasmMemory,PThread
  -pthread -sPTHREAD_POOL_SIZE=Module.workerCount -sDEFAULT_PTHREAD_STACK_SIZE=1MB -Wno-pthreads-mem-growth)

include("${CMAKE_CURRENT_LIST_DIR}/sanitized.cmake")
