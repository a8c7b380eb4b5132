import { BookOpen } from "lucide-react";
import { Link } from "wouter";
import type { Skill } from "../../../src/contract/learning.ts";
import { useAll } from "../api/hooks.ts";
import { count } from "../ui/format.ts";
import { filePath, RunLink } from "../ui/links.tsx";
import { Empty } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, ListTable } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { useSelectedAgent } from "./selected-agent.tsx";

export default function Skills() {
  const { select, show } = useSelectedAgent();
  return (
    <Page
      title="Skills"
      description="A run loads a skill when it needs it. A trigger puts one in the prompt."
      actions={select}
    >
      {show((agent) => (
        <List agent={agent} />
      ))}
    </Page>
  );
}

function List({ agent }: { agent: string }) {
  const columns: Column<Skill>[] = [
    {
      title: "Skill",
      kind: "wrap",
      cell: ({ name, path, version, description, triggers }) => (
        <>
          <Link href={filePath(agent, path)}>{name}</Link> <span className="hint">{version}</span>
          <div className="muted">{description}</div>
          {triggers.length > 0 && <div className="hint">Triggers: {triggers.join(", ")}</div>}
        </>
      ),
    },
    { title: "Loaded", kind: "end", cell: ({ loaded }) => count(loaded) },
    { title: "Triggered", kind: "end", cell: ({ triggered }) => count(triggered) },
    {
      title: "Last used",
      kind: "end",
      wide: true,
      cell: ({ last_used_at, last_run_id }) =>
        last_used_at ? (
          <RunLink id={last_run_id}>
            <RelativeTime at={last_used_at} />
          </RunLink>
        ) : (
          "Never"
        ),
    },
  ];
  const empty = (
    <Empty icon={BookOpen} title={`${agent} has no skills yet`}>
      Add <code>skills/NAME/SKILL.md</code> to its files, or make one from a document or a run that went well.
    </Empty>
  );
  const skills = useAll("GET /v1/agents/{agent}/skills", { params: { agent }, query: { limit: 500 } });
  return <ListTable from={skills} columns={columns} keyOf={({ name }) => name} empty={empty} />;
}
