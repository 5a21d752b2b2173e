// The time, arithmetic and bytes of each node.

import { useMemo } from "preact/hooks";
import type { Cost, NodeProfile, Profile } from "relayscope";
import { shareText, withPrefix } from "../../common/amounts.js";
import { listSome } from "../../common/basics.js";
import { entry } from "../logic/maps.js";
import { countText } from "../logic/numbers.js";
import { naturalKey } from "../logic/table.js";
import type { Item } from "../panels.js";
import { type Column, NodeTable } from "../ui/node-table.js";
import type { ViewProps } from "../ui/props.js";
import { Analysis } from "./analysis.js";
import { ReproduceButton } from "./reproduce.js";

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
    <Analysis store={store} ask={(request, controls) => store.engine.analyse("profile", request, controls)}>
      {(profile, run) => <ProfileTable store={store} run={run} profile={profile} />}
    </Analysis>
  );
}

function columnsFor(items: readonly Item[]): Column<NodeProfile>[] {
  const called = operatorsByCall(items);
  const operatorText = ({ name, op, calls }: NodeProfile) =>
    (called.has(name) ? `call of ${called.get(name)}` : op) + (calls > 1 ? ` × ${countText(calls)}` : "");
  const amount = { isNumber: true, descends: true };
  return [
    { key: "op", title: "Operator", cell: operatorText, groupOf: ({ op }) => op, sortBy: ({ op }) => naturalKey(op) },
    {
      key: "kernel",
      title: "Kernel",
      cell: ({ kernel }) => kernel,
      groupOf: ({ kernel }) => kernel,
      sortBy: ({ kernel }) => kernel,
    },
    {
      ...amount,
      key: "share",
      title: "Share",
      hint: "Of the run's time, without that of the rows that it runs or holds",
      cell: ({ share }) => (
        <>
          <progress aria-hidden="true" value={share} max={1} /> <span class="profile-share">{shareText(share)}</span>
        </>
      ),
      sortBy: ({ share }) => share,
    },
    {
      ...amount,
      key: "time",
      title: "Time",
      hint: "With that of the rows that it runs or holds",
      cell: (row) => (row.fusedInto && row.share === 0 ? `in ${row.fusedInto}` : timeText(row)),
      sortBy: ({ fusedInto, share, ms }) => (fusedInto && share === 0 ? 0 : ms),
    },
    {
      ...amount,
      key: "operations",
      title: "Operations",
      hint: "A multiply-add is two",
      cell: operationsText,
      sortBy: ({ operations }) => operations,
    },
    {
      ...amount,
      key: "bytes",
      title: "Read + written",
      cell: ({ bytesRead, bytesWritten }) => `${amountText(bytesRead, "B")} + ${amountText(bytesWritten, "B")}`,
      sortBy: ({ bytesRead, bytesWritten }) => bytesRead + bytesWritten,
    },
  ];
}

function ProfileTable({ store, run, profile: { nodes, total } }: ViewProps & { run: number; profile: Profile }) {
  const current = nodes.find(({ name }) => name === store.subject.value);
  const columns = useMemo(() => columnsFor(store.runs.items.peek()), [nodes]);
  return (
    <section class="profile" aria-label="Profile">
      <div class="compare-bar">
        <h2>
          {timeText(total)}, {operationsText(total)} operations, {amountText(total.bytesRead, "B")} read and{" "}
          {amountText(total.bytesWritten, "B")} written
        </h2>
        {current && (
          <ReproduceButton
            name={current.name}
            cut={(controls, format) =>
              store.engine.analyse(
                "reproduce",
                { run, name: current.name, nodes: store.showsNodes.value, format },
                controls,
              )
            }
          />
        )}
      </div>
      <NodeTable
        label={`Cost of each ${store.noun.value}`}
        setting="profile.order"
        opening={["share", "Slowest first"]}
        rows={nodes}
        {...{ store, columns, current }}
        onPick={({ name }) => store.select(name)}
      />
    </section>
  );
}
