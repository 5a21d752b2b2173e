// Runs inside the module of cmake/sanitized.cmake, before the runtime starts, and sets AddressSanitizer's options.
Module.ASAN_OPTIONS = [
  // The ordinary objects change vectors without telling the sanitizer, so it cannot check their spare capacity.
  "detect_container_overflow=0",
  // Running out of memory is an error that the library reports.
  "allocator_may_return_null=1",
  // Recording a stack for each allocation would take most of the time.
  "malloc_context_size=0",
  process.env.ASAN_OPTIONS ?? "",
].join(":");
