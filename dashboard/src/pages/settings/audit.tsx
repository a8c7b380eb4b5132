import { ScrollText } from "lucide-react";
import type { AuditEntry } from "../../../../src/contract/access.ts";
import { usePages } from "../../api/hooks.ts";
import { useUrlState } from "../../api/url-state.ts";
import { AgentFilter } from "../../ui/filter.tsx";
import { humanize } from "../../ui/format.ts";
import { RunLink } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";

export function Audit() {
  const [{ agent }] = useUrlState();
  return (
    <Section title="Audit log" description="Who changed or decided what." actions={<AgentFilter />}>
      <ListTable
        from={usePages("GET /v1/audit", { query: { agent, limit: 50 } })}
        keyOf={({ id }) => id}
        columns={[
          { title: "Who", cell: ({ actor }) => actor },
          { title: "Agent", wide: true, cell: (entry) => entry.agent },
          {
            title: "What",
            kind: "wrap",
            cell: (entry) => <AuditAction entry={entry} />,
          },
          { title: "When", kind: "end", cell: ({ created_at }) => <RelativeTime at={created_at} /> },
        ]}
        empty={<Empty icon={ScrollText} title="Nothing has been changed or decided yet" />}
      />
    </Section>
  );
}

function AuditAction({ entry: { action, details } }: { entry: AuditEntry }) {
  const { run_id, approval_id: _, ...rest } = details;
  const lines = Object.entries(rest).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
  );
  return (
    <>
      <strong>{humanize(action)}</strong> <span className="muted">{lines.join(" · ")}</span>{" "}
      {typeof run_id === "string" && <RunLink id={run_id} />}
    </>
  );
}
