// Hands a file to the browser's downloads.

export function saveFile(contents: Uint8Array | Blob | string, name: string, type = ""): void {
  const href = URL.createObjectURL(new Blob([contents as BlobPart], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  // The browser reads it only after the click.
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
