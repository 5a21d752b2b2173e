// The only way round the public API: helpers that need no runtime, so that a bundle can take them without it.
export { fittedShape, fittedType, mayBeFor, shapeText } from "../wasm/api/binding/fitting.js";
export { isTokenIds } from "../wasm/api/binding/token-names.js";
export { joinBytes } from "../wasm/api/bytes.js";
export { ARRAYS, bytesOfTypes, elementsOf, isFloat, roundedTo, sizeOf } from "../wasm/api/dtypes.js";
export { messageOf } from "../wasm/api/errors.js";
export { decodeText, opensAsText, textOf } from "../wasm/api/files/decode.js";
export { baseName, isReferenceFile, RAW, stemOf } from "../wasm/api/files/endings.js";
export { describeFolder } from "../wasm/api/files/folders.js";
export { type Printed, readPrinted } from "../wasm/api/files/printed.js";
export { shapeForTable } from "../wasm/api/files/shapes.js";
export { placeOfTestFile } from "../wasm/api/files/test-data.js";
export { isHalf, toHalfBits } from "../wasm/api/half.js";
export { findSpelling, parameterNames, spellingsOf } from "../wasm/api/parameter-names.js";
export { counted, listSome } from "../wasm/api/words.js";
export { LARGEST_WHOLE_FILE } from "../wasm/scenes/limits.js";
