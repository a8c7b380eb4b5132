import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RunSummary } from "../../../../src/contract/runs.ts";
import type { QueryResult } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { runPath } from "../../ui/links.tsx";
import { Cost } from "../../ui/money.tsx";
import { type Column, ListTable } from "../../ui/table.tsx";
import { Elapsed, RelativeTime } from "../../ui/time.tsx";

const COLUMNS: Column<RunSummary>[] = [
  { title: "Status", cell: ({ status }) => <Status value={status} /> },
  {
    title: "Run",
    kind: "main",
    cell: ({ id, agent, input }) => (
      <Link href={runPath(id)} className="row-link">
        {agent} <span className="muted cut second">{input.slice(0, 200)}</span>
      </Link>
    ),
  },
  {
    title: "Trigger",
    wide: true,
    cell: ({ trigger, imported }) => <span className="muted">{imported ? `${trigger}, imported` : trigger}</span>,
  },
  { title: "Took", kind: "end", wide: true, cell: (run) => <Elapsed from={run.created_at} to={run.ended_at} /> },
  { title: "Cost", kind: "end", wide: true, cell: (run) => <Cost usd={run.cost_usd} estimated={run.cost_estimated} /> },
  { title: "Started", kind: "end", cell: ({ created_at }) => <RelativeTime at={created_at} /> },
];

export function RunsTable({ from, empty }: { from: QueryResult<RunSummary[]>; empty: ReactNode }) {
  return <ListTable from={from} columns={COLUMNS} keyOf={({ id }) => id} empty={empty} />;
}
