// AddressSanitizer's options for cmake/sanitized.cmake. The ordinary objects change vectors without telling it, so it
// cannot check their spare capacity. Running out of memory is an error that the library reports.
extern "C" const char* __asan_default_options() {
  return "detect_container_overflow=0:allocator_may_return_null=1:detect_leaks=0";
}
