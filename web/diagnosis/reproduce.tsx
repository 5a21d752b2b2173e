// The button that cuts a reproducer. Only the inspector has a dialog for one: a figure has no address to link to.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { JobControls } from "../logic/engine.js";
import type { CutReproducer, ReproducerFormat } from "../protocol.js";
import { Button } from "../ui/buttons.js";

export interface ReproducerRequest {
  name: string;
  cut(controls: JobControls, format?: ReproducerFormat): Promise<CutReproducer | undefined>;
}

export const ReproducerOpener = createContext<((request: ReproducerRequest) => void) | undefined>(undefined);

export function ReproduceButton(request: ReproducerRequest) {
  const open = useContext(ReproducerOpener);
  if (!open) return null;
  return (
    <Button title={`The smallest program that shows ${request.name}`} onClick={() => open(request)}>
      Cut a reproducer…
    </Button>
  );
}
