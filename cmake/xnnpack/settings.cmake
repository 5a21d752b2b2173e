# What XNNPACK's objects and the code that includes its headers must agree on.

# Atomics and bulk memory let the same objects link with and without threads.
set(RELAYSCOPE_WASM_FEATURES -msimd128 -matomics -mbulk-memory)
set(RELAYSCOPE_XNNPACK_DEFINITIONS XNN_LOG_LEVEL=0 XNN_ENABLE_CPUINFO=0 PTHREADPOOL_NO_DEPRECATED_API)
