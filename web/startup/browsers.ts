// The browsers that the page and the figures run in. This folder's code also runs in far older ones.

/** `light-dark()` sets the figures for Chrome and Safari, and `:has()` that for Firefox. */
export const oldest = { chrome: "123", firefox: "121", safari: "17.5" };

export const requirement = `Relayscope needs Chrome or Edge ${oldest.chrome}, Firefox ${oldest.firefox}, Safari ${oldest.safari}, or later.`;

export const tooOld = `This browser is too old. ${requirement}`;

/** Asks for the newest features in use, since a browser's name says little. The runtime checks WebAssembly itself. */
export function isSupported(): boolean {
  try {
    const functions = [URL.canParse, [].toSorted, [].toReversed, [].findLast, CompressionStream, DecompressionStream];
    return (
      functions.every(Boolean) &&
      CSS.supports("color", "light-dark(red, red)") &&
      CSS.supports("selector(:has(a))") &&
      CSS.supports("selector(&)")
    );
  } catch {
    return false;
  }
}

/** Styled from here, since the browser may not understand the style sheets. */
export function createNotice(text: string): HTMLElement {
  const notice = document.createElement("p");
  notice.setAttribute("role", "alert");
  notice.style.cssText = "margin: 1em; font: 16px/1.5 sans-serif";
  notice.textContent = text;
  return notice;
}
