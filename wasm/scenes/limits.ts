// How much data goes into a link or a page.

/** The most that Chromium puts in one ArrayBuffer. The hashes of files depend on it. */
export const LARGEST_WHOLE_FILE = 2046 * 2 ** 20;
export const LARGEST_SMALL_FILE = 64 * 1024;
/** In base 64, this still fits in one string of every engine. */
export const PAGE_LIMIT = 300 * 2 ** 20;
