import { ScrollText } from "lucide-react";
import { usePages } from "../../api/hooks.ts";
import { useUrlState } from "../../api/url-state.ts";
import { AgentFilter } from "../../ui/filter.tsx";
import { words } from "../../ui/format.ts";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { Ago } from "../../ui/time.tsx";

export function Audit() {
  const [{ agent }] = useUrlState();
  return (
    <Section title="Audit log" about="Who changed or decided what." actions={<AgentFilter />}>
      <ListTable
        from={usePages("GET /v1/audit", { query: { agent, limit: 50 } })}
        keyOf={({ id }) => id}
        columns={[
          { title: "Who", cell: ({ actor }) => actor },
          { title: "Agent", wide: true, cell: (entry) => entry.agent },
          {
            title: "What",
            kind: "wrap",
            cell: ({ action, details }) => (
              <>
                <strong>{words(action)}</strong> <code className="muted">{JSON.stringify(details)}</code>
              </>
            ),
          },
          { title: "When", kind: "end", cell: ({ created_at }) => <Ago at={created_at} /> },
        ]}
        empty={<Empty icon={ScrollText} title="Nothing has been changed or decided yet" />}
      />
    </Section>
  );
}
