import { MessageSquare } from "lucide-react";
import { Link } from "wouter";
import { usePages } from "../../api/hooks.ts";
import { count } from "../../ui/format.ts";
import { consolePath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Cost } from "../../ui/money.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import type { TabProps } from "./tab-props.ts";

export default function Sessions({ agent: { name: agent } }: TabProps) {
  return (
    <ListTable
      from={usePages("GET /v1/agents/{agent}/sessions", { params: { agent } })}
      keyOf={({ name }) => name}
      columns={[
        {
          title: "Session",
          kind: "main",
          cell: ({ name, forked_from }) => (
            <>
              <Link className="row-link" href={consolePath(agent, name)}>
                {name}
              </Link>
              {forked_from && <span className="muted"> forked from {forked_from}</span>}
            </>
          ),
        },
        { title: "Settings", wide: true, cell: ({ settings }) => Object.values(settings).join(" · ") },
        { title: "Runs", kind: "end", cell: ({ run_count }) => count(run_count) },
        {
          title: "Tokens",
          kind: "end",
          wide: true,
          cell: ({ usage }) => count(usage.input_tokens + usage.output_tokens),
        },
        {
          title: "Cost",
          kind: "end",
          cell: (session) => <Cost usd={session.cost_usd} estimated={session.cost_estimated} />,
        },
        { title: "Last used", kind: "end", wide: true, cell: ({ updated_at }) => <RelativeTime at={updated_at} /> },
      ]}
      empty={
        <Empty icon={MessageSquare} title="It has no sessions">
          Begin one in the <Link href={consolePath(agent)}>console</Link>, or give a run a <code>session</code>.
        </Empty>
      }
    />
  );
}
