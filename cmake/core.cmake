# The part of the build that is the same everywhere: core/ without core/backend/simd/, and the libraries that it uses.
relayscope_require_folders(RELAYSCOPE_JSON_DIR RELAYSCOPE_PROTOZERO_DIR RELAYSCOPE_LIBDEFLATE_DIR)

add_library(relayscope_settings INTERFACE)
target_include_directories(relayscope_settings INTERFACE "${PROJECT_SOURCE_DIR}")
target_include_directories(relayscope_settings SYSTEM INTERFACE
  "${RELAYSCOPE_JSON_DIR}/include" "${RELAYSCOPE_PROTOZERO_DIR}/include" "${RELAYSCOPE_LIBDEFLATE_DIR}")
# Without contraction a product and a sum round separately, so plain kernels give the same bits on every machine.
target_compile_options(relayscope_settings INTERFACE -ffp-contract=off -Wall -Wextra -Wno-missing-field-initializers)
target_compile_definitions(relayscope_settings INTERFACE JSON_NO_IO)

set(deflate_sources crc32.c deflate_decompress.c utils.c arm/cpu_features.c x86/cpu_features.c)
list(TRANSFORM deflate_sources PREPEND "${RELAYSCOPE_LIBDEFLATE_DIR}/lib/")
add_library(deflate STATIC ${deflate_sources})
target_compile_options(deflate PRIVATE -O2)

relayscope_sources(core_sources core)
relayscope_sources(simd_sources core/backend/simd)
list(REMOVE_ITEM core_sources ${simd_sources})
