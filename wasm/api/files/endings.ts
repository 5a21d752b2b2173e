// What the name of a file says, where a folder holds many or its content cannot tell.

export const SINGLE = /\.npy$/i;
export const NAMED = /\.(npz|params|safetensors)$/i;
export const RAW = /\.(bin|raw)$/i;
export const GRAPH_FILE = /graph_dump[^/\\]*\.json$/i;
/** A folder may also hold a model or a log under these endings. */
export const DOUBTFUL = /\.(pb|csv|tsv)$/i;
/** Among other files, only Polygraphy's are read. */
export const JSON_FILE = /\.json$/i;

/** Whether `readReference` may have a use for a file of that name, when it is one of several. */
export function isReferenceFile(name: string): boolean {
  return [SINGLE, RAW, NAMED, DOUBTFUL, GRAPH_FILE].some((pattern) => pattern.test(name));
}

export const baseName = (path: string): string => path.replace(/^.*[/\\]/s, "");

/** Without its ending, and with its folders. */
export const stemOf = (path: string): string => path.replace(/\.\w+$/, "");
