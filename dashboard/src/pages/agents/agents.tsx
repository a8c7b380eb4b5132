import { Bot } from "lucide-react";
import { Link } from "wouter";
import { useAgents, useAll } from "../../api/hooks.ts";
import { agentPath } from "../../ui/links.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { CapUsage } from "../../ui/money.tsx";
import { Page } from "../../ui/page.tsx";
import { ListTable } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";
import { Health } from "./health.tsx";
import { NewAgent } from "./new-agent.tsx";

export default function Agents() {
  const query = { limit: 500 };
  const budgets = new Map(useAll("GET /v1/budgets", { query }).data?.map((budget) => [budget.agent, budget]));
  const all = useAll("GET /v1/schedules", { query }).data;
  const schedules = all && Map.groupBy(all, ({ agent }) => agent);
  const schedulesOf = (name: string) => schedules && (schedules.get(name) ?? []);

  function today(name: string) {
    const daily = budgets.get(name)?.daily;
    return daily && <CapUsage account={daily} />;
  }
  function next(name: string) {
    const [soonest] = (schedulesOf(name) ?? []).flatMap(({ next_at }) => next_at ?? []).sort();
    return soonest && <RelativeTime at={soonest} />;
  }

  return (
    <Page title="Agents" actions={<NewAgent />}>
      <ListTable
        from={useAgents()}
        keyOf={({ name }) => name}
        columns={[
          {
            title: "Agent",
            kind: "main",
            cell: ({ name, description }) => (
              <>
                <Link href={agentPath(name)} className="row-link">
                  {name}
                </Link>
                <div className="muted cut">{description}</div>
              </>
            ),
          },
          {
            title: "Health",
            cell: (agent) => (
              <Health agent={agent} budget={budgets.get(agent.name)} schedules={schedulesOf(agent.name)} />
            ),
          },
          { title: "Model", wide: true, cell: ({ model }) => <span className="muted">{model}</span> },
          { title: "Next run", wide: true, cell: ({ name }) => next(name) },
          { title: "Today", wide: true, cell: ({ name }) => today(name) },
        ]}
        empty={
          <Empty icon={Bot} title="No agents yet">
            Start one from an example here, or push a folder with <code>holdfast push DIR</code>.
          </Empty>
        }
      />
    </Page>
  );
}
