import { Network } from "lucide-react";
import { Link } from "wouter";
import type { TeamSummary } from "../../../../src/contract/teams.ts";
import { usePages } from "../../api/hooks.ts";
import { teamPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { type Column, ListTable } from "../../ui/table.tsx";

const COLUMNS: Column<TeamSummary>[] = [
  {
    title: "Team",
    kind: "main",
    cell: ({ name }) => (
      <Link href={teamPath(name)} className="row-link">
        {name}
      </Link>
    ),
  },
  { title: "Members", kind: "end", cell: ({ members }) => members },
  { title: "Channels", kind: "end", cell: ({ channels }) => channels },
  { title: "Version", kind: "end", cell: ({ version }) => version },
];

export default function Teams() {
  return (
    <Page title="Teams">
      <ListTable
        from={usePages("GET /v1/teams", { query: { limit: 50 } })}
        columns={COLUMNS}
        keyOf={({ name }) => name}
        empty={
          <Empty icon={Network} title="No teams">
            Agents in a team wake each other through channels and wires. Try{" "}
            <code>holdfast team apply examples/newsroom</code>.
          </Empty>
        }
      />
    </Page>
  );
}
