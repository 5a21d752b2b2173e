// The native build under AddressSanitizer and UndefinedBehaviorSanitizer.
import { type Project, requireBuildTools } from "./cmake.js";
import { dependencyVariables } from "./fetch.js";
import { findProgram, ToolError } from "./process.js";

/** The tests spend their time compiling and the fuzzers running, so only these are optimised. They need Clang. */
export async function nativeProject(purpose: "tests" | "fuzzers"): Promise<Project> {
  requireBuildTools();
  const compiler = process.env.CXX || findProgram("clang++", "g++", "c++");
  if (!compiler) throw new ToolError("There is no C++ compiler on PATH. Install Clang 14 or GCC 12, or a later one.");
  const isClang = compiler.includes("clang++");
  const variables = {
    ...(await dependencyVariables("json", "protozero", "libdeflate", "googletest")),
    CMAKE_CXX_COMPILER: compiler,
    CMAKE_C_COMPILER: process.env.CC || (isClang ? compiler.replace("clang++", "clang") : "cc"),
    RELAYSCOPE_FUZZ: isClang ? "ON" : "OFF",
    RELAYSCOPE_OPTIMIZATION: purpose === "tests" ? "0" : "1",
  };
  return { source: ".", folder: `build/native-${purpose}`, variables };
}

/** A refused allocation is an error that the code reports, as it is in WebAssembly. */
export const sanitizerEnvironment = {
  ASAN_OPTIONS: "allocator_may_return_null=1",
  UBSAN_OPTIONS: "print_stacktrace=1",
};
