// What wasm/bindings/onnx.cpp exports.

import type { Borrowed, Handle, NativeRecord, Outcome } from "../native.js";

/** The contents of one file. */
export interface NativePieces extends Handle {
  sizes(): Outcome<number[]>;
  /** As tensors, whose bytes follow one another. */
  piece(index: number): Outcome<Borrowed>;
}

/** An ONNX model in memory, which shares its weights with the model that it was made from. */
export interface NativeOnnxFile extends Handle {
  /** The model or its external data. Without a location, the model holds all the weights. */
  encode(location: string, data: boolean): Outcome<NativePieces>;
  ports(): Outcome<{ inputs: string[]; outputs: string[] }>;
  /** With those values for inputs that a run leaves out. */
  withDefaults(values: NativeRecord): Outcome<NativeOnnxFile>;
}

declare module "../native.js" {
  interface Native {
    onnxFileOf(model: NativeModel): Outcome<NativeOnnxFile>;
    encodeOnnxTensor(record: NativeRecord): Outcome<NativePieces>;
  }
}
