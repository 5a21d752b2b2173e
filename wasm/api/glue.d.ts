// Emscripten writes these modules during the build.

declare module "*.mjs" {
  const create: import("./native.js").NativeFactory;
  export default create;
}
