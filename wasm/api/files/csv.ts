// The package that reads tables. It is built into a file of its own, which is fetched only when text is read.

export { default as papa } from "papaparse";
