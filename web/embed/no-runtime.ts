// Takes the place of each build's glue outside the worker.
export default function refuse(): never {
  throw new Error("a figure runs its model only in the worker");
}
