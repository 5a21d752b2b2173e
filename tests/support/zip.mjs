// Reads the zip files that the page saves.

/** The stored entries of a zip file, by their local headers. */
export function unzip(zip) {
  const files = new Map();
  for (let at = 0; zip.readUInt32LE(at) === 0x04034b50; ) {
    const nameEnd = at + 30 + zip.readUInt16LE(at + 26);
    const start = nameEnd + zip.readUInt16LE(at + 28);
    const end = start + zip.readUInt32LE(at + 18);
    files.set(zip.toString("utf8", at + 30, nameEnd), Uint8Array.from(zip.subarray(start, end)));
    at = end;
  }
  return files;
}
