// Where onnxruntime-node ran each node, going by the profile that it writes.
import type { EngineResult } from "relayscope";

interface ProfileEvent {
  name?: string;
  args?: { provider?: string; op_name?: string };
}

export function devicesIn(profile: string): EngineResult["devices"] {
  const placed = (JSON.parse(profile) as ProfileEvent[]).flatMap(({ name, args }) => {
    if (!name?.endsWith("_kernel_time") || !args?.provider || args.op_name?.startsWith("Memcpy")) return [];
    return [[name.replace(/_kernel_time$/, ""), args.provider.replace(/ExecutionProvider$/, "").toLowerCase()]];
  });
  // A provider that compiles the graph, such as TensorRT, keeps no node's name.
  const used = new Set(placed.map(([, device]) => device));
  return used.size === 1 ? placed[0][1] : Object.fromEntries(placed);
}
