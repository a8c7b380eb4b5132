import { Link } from "wouter";
import { useAll } from "../../api/hooks.ts";
import { dollars } from "../../ui/format.ts";
import { agentPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { CapUsage } from "../../ui/money.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";

export function Caps() {
  return (
    <Section
      title="Agents against their caps"
      description="An agent's figures include what its delegates spent for it."
    >
      <ListTable
        from={useAll("GET /v1/budgets", { query: { limit: 500 } })}
        keyOf={({ agent }) => agent}
        columns={[
          {
            title: "Agent",
            kind: "main",
            cell: ({ agent }) => (
              <Link href={agentPath(agent)} className="row-link">
                {agent}
              </Link>
            ),
          },
          { title: "Held", kind: "end", wide: true, cell: ({ daily }) => dollars(daily.held_usd) },
          { title: "Today", cell: ({ daily }) => <CapUsage account={daily} /> },
          { title: "This month", wide: true, cell: ({ monthly }) => <CapUsage account={monthly} /> },
        ]}
        empty={<Empty title="No agents yet" />}
      />
    </Section>
  );
}
