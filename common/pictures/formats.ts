// Tells an image's format by its first bytes.

const signatures = {
  PNG: /^\x89PNG/,
  JPEG: /^\xff\xd8\xff/,
  GIF: /^GIF8[79]a/,
  WebP: /^RIFF....WEBP/s,
  BMP: /^BM....\0{4}/s,
  TIFF: /^(II\*\0|MM\0\*)/,
  HEIF: /^....ftyp(heic|heix|mif1|avif)/s,
};

/** Also of those that cannot be read, so that the error can name it. */
export function imageFormat(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 12));
  return Object.entries(signatures).find(([, signature]) => signature.test(head))?.[0];
}
