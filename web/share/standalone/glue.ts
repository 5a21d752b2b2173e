// Takes the place of each build's glue in an exported file's worker, and gives it the WebAssembly from within.
import create from "embedded:glue";
import compressed from "embedded:wasm";

export default async function createFromEmbedded(options: object): Promise<unknown> {
  const inflated = new Blob([compressed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return create({ ...options, wasmBinary: await new Response(inflated).arrayBuffer() });
}
