// The one place where a user's bytes become text. It needs no runtime.

import { getBOMEncoding } from "@exodus/bytes/encoding-browser.js";

/** As UTF-8, or as UTF-16 if its byte order mark says so. A faulty byte becomes U+FFFD, unless it is `fatal`. */
export const decodeText = (bytes: Uint8Array, { fatal = false } = {}): string =>
  new TextDecoder(getBOMEncoding(bytes) ?? "utf-8", { fatal }).decode(bytes);

/** The controls that no log has. A backspace is one only at the start, where ONNX has it. */
const BINARY_OPENING = /^\cH|[\cA-\cF\cN-\cY]|\0/;

/** It looks at 256 bytes. */
export const opensAsText = (bytes: Uint8Array): boolean => !BINARY_OPENING.test(decodeText(bytes.subarray(0, 256)));

/** Nothing, if the bytes are not text. Line breaks become an editor's, whose lines must agree with the text's. */
export function textOf(bytes: Uint8Array): string | undefined {
  if (!opensAsText(bytes)) return undefined;
  try {
    return decodeText(bytes, { fatal: true }).replace(/\r\n?/g, "\n");
  } catch {
    return undefined;
  }
}

export const isMarkedUtf16 = (bytes: Uint8Array): boolean => getBOMEncoding(bytes)?.startsWith("utf-16") ?? false;

/** The core reads text only as UTF-8. Anything but text in UTF-16 is left as it is. */
export function asUtf8(bytes: Uint8Array): Uint8Array {
  const text = isMarkedUtf16(bytes) ? textOf(bytes) : undefined;
  return text === undefined ? bytes : new TextEncoder().encode(text);
}
