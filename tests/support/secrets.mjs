// Values that must not be shared, and the search for them in a link or an exported page.
import assert from "node:assert/strict";
import { inflateSync } from "node:zlib";

export const floats = (...numbers) => ({ dtype: "float32", shape: [numbers.length], data: Float32Array.from(numbers) });

export const secret = floats(1234.5678, -8765.4321);

/** Unpacked here, so that it has even what the library's reader would pass over. */
export function bytesIn(linkOrPage) {
  const [, length, data] = [...linkOrPage.matchAll(/#scene=\d\.(\d+)\.([\w-]+)/g)].at(-1);
  return inflateSync(Buffer.from(data.slice(0, Number(length)), "base64url"));
}

/** Every name that must stay behind has "secret" in it. */
export function assertNoSecret(linkOrPage) {
  const bytes = bytesIn(linkOrPage);
  assert.doesNotMatch(bytes.toString("latin1"), /secret|1234\.56/i);
  assert.equal(bytes.includes(Buffer.from(secret.data.buffer)), false, "the secret values are in it");
}
