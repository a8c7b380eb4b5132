import { Wrench } from "lucide-react";
import { Link } from "wouter";
import { RiskBadge } from "../../ui/badge.tsx";
import { filePath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { Runners } from "./runners.tsx";
import type { TabProps } from "./tab-props.ts";

const AUTO_APPROVED: Partial<Record<string, string>> = {
  safe: "read-only tools",
  edit: "read-only tools and reversible writes",
  yolo: "all but high-risk tools",
};

export default function Tools({ agent: { name, tools, permission_mode } }: TabProps) {
  return (
    <>
      <Section
        title="Tools"
        description={`In ${permission_mode} mode, ${AUTO_APPROVED[permission_mode]} run without approval, unless an allow, ask or deny rule says otherwise.`}
      >
        <Table
          rows={tools}
          keyOf={(tool) => tool.name}
          columns={[
            {
              title: "Tool",
              kind: "wrap",
              cell: (tool) => (
                <>
                  <strong>{tool.name}</strong>
                  <div className="muted">{tool.description}</div>
                </>
              ),
            },
            { title: "Risk", kind: "end", cell: ({ risk }) => <RiskBadge risk={risk} /> },
          ]}
          empty={
            <Empty icon={Wrench} title="It has no tools">
              Name some under <code>tools</code> in <Link href={filePath(name, "agent.yaml")}>agent.yaml</Link>.
            </Empty>
          }
        />
      </Section>
      <Runners agent={name} />
    </>
  );
}
