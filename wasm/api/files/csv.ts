// The packages that read text. They are built into a file of their own, which is fetched only when text is read.

export { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
export { default as papa } from "papaparse";
