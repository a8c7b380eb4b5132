import { Link, useLocation } from "wouter";
import { useAll, useApi } from "../../api/hooks.ts";
import { queryString } from "../../api/url-state.ts";
import { Diagnostics } from "../../files/diagnostics.tsx";
import { Button } from "../../ui/button.tsx";
import { Field, FormDialog } from "../../ui/form.tsx";
import { AgentLink, consolePath, memoryPath } from "../../ui/links.tsx";
import { Empty, Loaded } from "../../ui/loaded.tsx";
import { AccountStat } from "../../ui/money.tsx";
import { DescriptionList, Section } from "../../ui/page.tsx";
import { RunsTable } from "../runs/runs-table.tsx";
import { Health } from "./health.tsx";
import type { TabProps } from "./tab-props.ts";

export default function Overview({ agent }: TabProps) {
  const params = { agent: agent.name };
  const budget = useApi("GET /v1/agents/{agent}/budget", { params });
  const schedules = useAll("GET /v1/agents/{agent}/schedules", { params }).data;
  const runs = useApi("GET /v1/runs", { query: { ...params, limit: 10 } });
  const ended = runs.data?.items.filter(({ ended_at }) => ended_at) ?? [];

  return (
    <>
      {agent.diagnostics.length > 0 && (
        <div className="stack">
          <Diagnostics agent={agent.name} of={agent.diagnostics} />
        </div>
      )}
      <div className="card padded">
        <DescriptionList
          of={{
            Health: <Health agent={agent} budget={budget.data} schedules={schedules} />,
            "Recent runs":
              ended.length > 0 &&
              `${ended.filter(({ status }) => status === "succeeded").length} of ${ended.length} succeeded`,
            Model: agent.model,
            "Permission mode": agent.permission_mode,
            Delegates:
              agent.delegates.length > 0 &&
              agent.delegates.map((name) => (
                <div key={name}>
                  <AgentLink name={name} />
                </div>
              )),
            Memory: <Link href={memoryPath(agent.name)}>Its notes</Link>,
          }}
        />
      </div>
      <Section title="Budget" actions={<Link href={`/costs${queryString(params)}`}>Its costs</Link>}>
        <Loaded from={budget}>
          {({ daily, monthly }) => (
            <div className="stats">
              <AccountStat label="Today" account={daily} />
              <AccountStat label="This month" account={monthly} />
            </div>
          )}
        </Loaded>
      </Section>
      <Section title="Latest runs" actions={<Link href={`/runs${queryString(params)}`}>All its runs</Link>}>
        <RunsTable
          from={{ data: runs.data?.items, error: runs.error, refetch: runs.refetch }}
          empty={
            <Empty title="It has not run yet">
              <Link href={consolePath(agent.name)}>Talk to it</Link>, or give it a schedule.
            </Empty>
          }
        />
      </Section>
      <div>
        <Delete name={agent.name} />
      </div>
    </>
  );
}

function Delete({ name }: { name: string }) {
  const [, navigate] = useLocation();
  return (
    <FormDialog
      need="admin"
      trigger={<Button>Delete agent…</Button>}
      title={`Delete ${name}`}
      description="Its runs are cancelled, and its files, notes and transcripts are permanently erased. Cost records are kept."
      submit="Delete permanently"
      danger
      act={(client) => client.request("DELETE /v1/agents/{agent}", { params: { agent: name } })}
      onDone={() => navigate("/agents")}
    >
      <Field label="Type its name to confirm" name="name" required pattern={name} autoCapitalize="none" />
    </FormDialog>
  );
}
