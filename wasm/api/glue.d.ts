// Emscripten writes these modules during the build.

declare module "*/relayscope-strict.js" {
  const create: import("./native.js").NativeFactory;
  export default create;
}

declare module "*/relayscope-relaxed.js" {
  const create: import("./native.js").NativeFactory;
  export default create;
}

declare module "*/relayscope-threads.js" {
  const create: import("./native.js").NativeFactory;
  export default create;
}
