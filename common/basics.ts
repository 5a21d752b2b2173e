// The only way round the public API: helpers that need no runtime, so that a bundle can take them without it.
export { fittedType, mayBeFor } from "../wasm/api/binding/fitting.js";
export { ARRAYS, decodeHalf, elementsOf, fitsType, isFloat, sizeOf } from "../wasm/api/dtypes.js";
export { messageOf } from "../wasm/api/errors.js";
export { describeFolder } from "../wasm/api/files/folders.js";
export { placeOfTestFile } from "../wasm/api/files/test-data.js";
export { findSpelling, parameterNames } from "../wasm/api/parameter-names.js";
export { counted, listSome } from "../wasm/api/words.js";
