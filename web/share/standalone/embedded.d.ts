// The modules that tools/lib/standalone.ts supplies.

declare module "embedded:worker" {
  const source: string;
  export default source;
}

declare module "embedded:wasm" {
  const compressed: Uint8Array<ArrayBuffer>;
  export default compressed;
}

declare module "embedded:glue" {
  export default function create(options: object): Promise<unknown>;
}
