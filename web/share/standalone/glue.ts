// Takes the place of each build's glue in an exported file's worker, and gives it the WebAssembly from within.
import create from "embedded:glue";
import compressed from "embedded:wasm";

export default async function createFromEmbedded(options: object): Promise<unknown> {
  // Not through a Blob, which WebKit does not let the worker of a page on disk read.
  const inflated = new Response(compressed).body?.pipeThrough(new DecompressionStream("deflate"));
  return create({ ...options, wasmBinary: await new Response(inflated).arrayBuffer() });
}
