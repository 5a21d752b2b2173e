// How much data goes into a link or a page.

export const LARGEST_SMALL_FILE = 64 * 1024;
/** In base 64, this still fits in one string of every engine. */
export const PAGE_LIMIT = 300 * 2 ** 20;
