import { useAll } from "../../api/hooks.ts";
import { Status } from "../../ui/badge.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";

export function Runners({ agent }: { agent: string }) {
  const runners = useAll("GET /v1/runners", { query: { agent } }).data;
  if (!runners?.length) return null;
  return (
    <Section title="Runners" description="Machines whose tools its runs have been offered.">
      <Table
        rows={runners}
        keyOf={({ name }) => name}
        columns={[
          { title: "Runner", cell: ({ name }) => <strong>{name}</strong> },
          { title: "Status", cell: ({ connected }) => <Status value={connected ? "live" : "offline"} /> },
          { title: "Tools", kind: "wrap", cell: ({ tools }) => tools.map(({ name }) => name).join(", ") },
          { title: "Since", kind: "end", wide: true, cell: ({ since }) => <RelativeTime at={since} /> },
        ]}
        empty={null}
      />
    </Section>
  );
}
