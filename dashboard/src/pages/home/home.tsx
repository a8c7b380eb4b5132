import { Coffee } from "lucide-react";
import { Link } from "wouter";
import { now } from "../../api/clock.ts";
import { useAgents, useApi, useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { dayOf, dollars } from "../../ui/format.ts";
import { Callout, Empty, Loaded } from "../../ui/loaded.tsx";
import { AccountStat } from "../../ui/money.tsx";
import { Page, Section, Stat } from "../../ui/page.tsx";
import { RunsTable } from "../runs/runs-table.tsx";
import { Attention } from "./attention.tsx";
import { PauseSwitch } from "./pause-switch.tsx";

const MAX_RUNS_SHOWN = 8;

export default function Home() {
  const canReadFleet = useCan("fleet");
  const paused = useApiIf(canReadFleet, "GET /v1/settings").data?.paused;
  return (
    <Page title="Home" actions={paused !== undefined && <PauseSwitch paused={paused} />}>
      {paused && (
        <Callout tone="warn">All agents are paused. No run starts and no model is called; nothing is lost.</Callout>
      )}
      <Attention />
      {canReadFleet && <Spend />}
      <LiveRuns />
      <RecentRuns />
    </Page>
  );
}

function Spend() {
  // The month's figures come with any range, and today's is the cheapest to sum.
  const month = useApi("GET /v1/costs", { query: { from: dayOf(now(), "UTC") } }).data?.month;
  return (
    <Section title="Spend" actions={<Link href="/costs">All costs</Link>}>
      <Loaded from={useApi("GET /v1/budget")}>
        {({ daily, monthly }) => (
          <div className="stats">
            <AccountStat label="Today" account={daily} />
            <AccountStat label="This month" account={monthly} />
            <Stat label="Forecast" value={month ? dollars(month.forecast_usd) : "…"}>
              <span className="hint">By the month's end</span>
            </Stat>
          </div>
        )}
      </Loaded>
    </Section>
  );
}

function LiveRuns() {
  const lists = [
    useApi("GET /v1/runs", { query: { status: "running", limit: MAX_RUNS_SHOWN } }),
    useApi("GET /v1/runs", { query: { status: "waiting", limit: MAX_RUNS_SHOWN } }),
    useApi("GET /v1/runs", { query: { status: "queued", limit: MAX_RUNS_SHOWN } }),
  ];
  // A run that has just changed its status may be in two of the replies.
  const runs = new Map(lists.flatMap(({ data }) => data?.items ?? []).map((run) => [run.id, run]));
  if (runs.size === 0) return null;
  const more = lists.find(({ data }) => data?.next_cursor)?.data?.items[0]?.status;
  return (
    <Section title="Live runs" actions={more && <Link href={`/runs?status=${more}`}>All that are {more}</Link>}>
      <RunsTable from={{ data: [...runs.values()], error: null, refetch() {} }} empty={null} />
    </Section>
  );
}

function RecentRuns() {
  const { data, error, refetch } = useApi("GET /v1/runs", { query: { limit: MAX_RUNS_SHOWN } });
  const hasAgents = useAgents().data?.length !== 0;
  return (
    <Section title="Latest runs" actions={<Link href="/runs">All runs</Link>}>
      <RunsTable
        from={{ data: data?.items, error, refetch }}
        empty={
          <Empty icon={Coffee} title="Nothing has run yet">
            {hasAgents ? (
              <Link href="/console">Talk to an agent</Link>
            ) : (
              <Link href="/agents">Make your first agent</Link>
            )}{" "}
            to see its runs here.
          </Empty>
        }
      />
    </Section>
  );
}
