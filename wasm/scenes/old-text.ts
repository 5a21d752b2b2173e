// Release 0.1.0 guessed a model's encoding, and a scene of version 1 may carry such a file. This must not change.

/** The characters of Windows-1252 from 0x80, for which some releases of Node have a wrong decoder. */
const WINDOWS = "€?‚ƒ„…†‡ˆ‰Š‹Œ?Ž??‘’“”•–—˜™š›œ?žŸ";

function wideText(bytes: Uint8Array, width: 2 | 4, isLittle: boolean): string | undefined {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const units = Uint32Array.from({ length: bytes.length / width }, (_, index) =>
    width === 2 ? view.getUint16(2 * index, isLittle) : view.getUint32(4 * index, isLittle),
  );
  const sample = units.subarray(0, 4096 / width);
  const ascii = sample.filter((unit) => unit > 0 && unit < 0x80);
  if (units[0] !== 0xfeff && 2 * ascii.length <= sample.length) return undefined;
  return Array.from(units, (unit) => String.fromCodePoint(unit > 0x10ffff ? 0xfffd : unit)).join("");
}

/** UTF-8 wherever the bytes form it, and Windows-1252 between. */
function mixedText(bytes: Uint8Array): string {
  const letters = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  const sequences = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\x9f]/g;
  return letters.replace(sequences, (run, at: number) =>
    run.length === 1 ? WINDOWS[bytes[at] - 0x80] : new TextDecoder().decode(bytes.subarray(at, at + run.length)),
  );
}

/** The text that 0.1.0 made of these bytes, in UTF-8. */
export function oldTextOf(bytes: Uint8Array): Uint8Array {
  const wide =
    wideText(bytes, 4, true) ?? wideText(bytes, 4, false) ?? wideText(bytes, 2, true) ?? wideText(bytes, 2, false);
  return new TextEncoder().encode((wide ?? mixedText(bytes)).replaceAll("\0", ""));
}
