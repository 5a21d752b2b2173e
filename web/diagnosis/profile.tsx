// The time, arithmetic and bytes of each node.

import { useMemo } from "preact/hooks";
import type { Cost, NodeProfile, Profile } from "relayscope";
import { withPrefix } from "../../common/amounts.js";
import { listSome } from "../../common/basics.js";
import { entry } from "../logic/maps.js";
import { countText } from "../logic/numbers.js";
import type { Item } from "../panels.js";
import { Menu } from "../ui/choices.js";
import { type Column, NodeTable } from "../ui/node-table.js";
import type { ViewProps } from "../ui/props.js";
import { Analysis } from "./analysis.js";
import { ReproduceButton } from "./reproduce.js";

const ORDERS: Record<string, [title: string, measure: (cost: Cost) => number]> = {
  time: ["Time", ({ ms }) => ms],
  operations: ["Operations", ({ operations }) => operations],
  bytes: ["Bytes", ({ bytesRead, bytesWritten }) => bytesRead + bytesWritten],
  node: ["Place in the model", () => 0],
};

/** As in "1.81 G". */
const amountText = (amount: number, unit = "") => `${withPrefix(amount).join(" ")}${unit}`.trim();

const operationsText = ({ operations, counted }: Cost) =>
  counted ? amountText(operations) : operations > 0 ? `over ${amountText(operations)}` : "unknown";

const timeText = ({ ms }: Cost) => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`;

/** A fused function has no name, so each call of one is known by the operators in it. */
function operatorsByCall(items: readonly Item[]): Map<string, string> {
  const inside = new Map<string | null, Set<string>>();
  for (const { parent, op } of items) entry(inside, parent, () => new Set()).add(op);
  const calls = items.filter(({ op, inputs }) => op === "call" && inside.has(inputs[0]));
  return new Map(calls.map(({ name, inputs }) => [name, listSome([...(inside.get(inputs[0]) ?? [])], 4)]));
}

export function ProfilePanel({ store }: ViewProps) {
  return (
    <Analysis store={store} ask={(request) => store.engine.call("profile", request)}>
      {(profile, run) => <ProfileTable store={store} run={run} profile={profile} />}
    </Analysis>
  );
}

function ProfileTable({ store, run, profile: { nodes, total } }: ViewProps & { run: number; profile: Profile }) {
  const setting = String(store.view.value["profile.order"]);
  const order = Object.hasOwn(ORDERS, setting) ? setting : "time";
  const [, measure] = ORDERS[order];
  const rows = useMemo(() => nodes.toSorted((a, b) => measure(b) - measure(a)), [nodes, order]);
  const current = rows.find(({ name }) => name === store.selected.value?.name);
  const noun = store.noun.value;
  const share = ORDERS[order === "node" ? "time" : order][1];
  const called = useMemo(() => operatorsByCall(store.runs.items.peek()), [nodes]);
  const operatorText = ({ name, op, calls }: NodeProfile) =>
    (called.has(name) ? `call of ${called.get(name)}` : op) + (calls > 1 ? ` × ${countText(calls)}` : "");
  const columns: Column<NodeProfile>[] = [
    { title: "Operator", cell: operatorText },
    { title: "Kernel", cell: ({ kernel }) => kernel },
    { title: "Time", isNumber: true, cell: (row) => (row.fusedInto ? `in ${row.fusedInto}` : timeText(row)) },
    { title: "Operations", hint: "A multiply-add is two", isNumber: true, cell: operationsText },
    { title: "Read", isNumber: true, cell: ({ bytesRead }) => amountText(bytesRead, "B") },
    { title: "Written", isNumber: true, cell: ({ bytesWritten }) => amountText(bytesWritten, "B") },
    {
      title: "Share",
      cell: (row) => <progress aria-label={`The share of ${row.name}`} value={share(row)} max={share(total) || 1} />,
    },
  ];
  return (
    <section class="profile" aria-label="Profile">
      <div class="compare-bar">
        <h2>
          {timeText(total)}, {operationsText(total)} operations, {amountText(total.bytesRead, "B")} read and{" "}
          {amountText(total.bytesWritten, "B")} written
        </h2>
        <Menu
          label="Sort by"
          options={Object.entries(ORDERS).map(([key, [title]]) => [key, title])}
          value={order}
          onChange={(key) => store.setView({ "profile.order": key })}
        />
        {current && (
          <ReproduceButton
            name={current.name}
            cut={() => store.engine.call("reproduce", { run, name: current.name, nodes: store.showsNodes.value })}
          />
        )}
      </div>
      <NodeTable
        label={`Cost of each ${noun}`}
        {...{ noun, rows, columns, current }}
        onPick={({ name }) => store.select(name)}
      />
    </section>
  );
}
