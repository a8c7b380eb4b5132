import { CircleDollarSign, Download } from "lucide-react";
import { lazy, Suspense } from "react";
import { Link } from "wouter";
import type { Budget, CostQuery, Costs } from "../../../../src/contract/money.ts";
import { now } from "../../api/clock.ts";
import { useApi, useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { oneOf, useUrlState } from "../../api/url-state.ts";
import { ActionButton } from "../../ui/button.tsx";
import { download } from "../../ui/download.ts";
import { AgentFilter, SegmentedControl } from "../../ui/filter.tsx";
import { count, dayOf, dollars, humanize } from "../../ui/format.ts";
import { Empty, Loaded, Loading } from "../../ui/loaded.tsx";
import { AccountStat, Cost } from "../../ui/money.tsx";
import { Page, Section, Stat } from "../../ui/page.tsx";
import { Table } from "../../ui/table.tsx";
import { Caps } from "./caps.tsx";

const Chart = lazy(() => import("./chart.tsx"));

const SPANS = ["7", "30", "90"] as const;
const GROUPS = ["agent", "model", "trigger", "day"] as const;
const DAY_MS = 86_400_000;

/** The latest days, earliest first. */
function lastDays(length: number, timeZone: string): string[] {
  const today = Date.parse(dayOf(now(), timeZone));
  return Array.from({ length }, (_, index) => dayOf(today - (length - 1 - index) * DAY_MS, "UTC"));
}

export default function CostsPage() {
  const [{ agent, ...values }, change] = useUrlState();
  const span = oneOf(SPANS, values.days) ?? "7";
  const group_by = oneOf(GROUPS, values.by) ?? "agent";
  const canReadFleet = useCan("fleet");
  const days = lastDays(Number(span), useApiIf(canReadFleet, "GET /v1/settings").data?.timezone ?? "UTC");
  const query = { agent, from: days[0], group_by };

  const fleet = useApiIf(canReadFleet && !agent, "GET /v1/budget").data;
  const agentBudget = useApiIf(agent !== undefined, "GET /v1/agents/{agent}/budget", {
    params: { agent: agent ?? "" },
  }).data;
  const budget = agent ? agentBudget : fleet;
  const byDay = useApi("GET /v1/costs", { query: { ...query, group_by: "day" } });
  const csv = (
    <ActionButton
      need="read"
      act={async (client) =>
        download(await client.raw("GET /v1/costs", { query: { ...query, format: "csv" } }), `costs-by-${group_by}.csv`)
      }
    >
      <Download /> CSV
    </ActionButton>
  );

  return (
    <Page title="Costs" actions={<AgentFilter />}>
      <Loaded from={byDay}>{(costs) => <Totals costs={costs} budget={budget} span={span} />}</Loaded>
      <Section
        title="By day"
        actions={
          <SegmentedControl
            label="Period"
            choices={SPANS}
            value={span}
            text={(n) => `${n} days`}
            onChange={(days) => change({ days })}
          />
        }
      >
        <div className="card padded chart">
          <Suspense fallback={<Loading />}>
            {byDay.data && (
              <Chart
                days={days.map((day) => ({ day, usd: byDay.data.items.find(({ key }) => key === day)?.cost_usd ?? 0 }))}
                capUsd={budget?.daily.cap_usd}
              />
            )}
          </Suspense>
        </div>
      </Section>
      <Section
        title="Breakdown"
        actions={
          <>
            <SegmentedControl
              label="Group by"
              choices={GROUPS}
              value={group_by}
              text={humanize}
              onChange={(by) => change({ by })}
            />
            {csv}
          </>
        }
      >
        <Breakdown query={query} />
      </Section>
      {!agent && <Caps />}
    </Page>
  );
}

function Totals({ costs, budget, span }: { costs: Costs; budget: Budget | undefined; span: string }) {
  const { total_usd, estimated_usd, cache_saved_usd, month } = costs;
  const cap = budget?.monthly.cap_usd ?? Number.POSITIVE_INFINITY;
  return (
    <div className="stats">
      {budget && <AccountStat label="Today" account={budget.daily} />}
      {budget && <AccountStat label="This month" account={budget.monthly} />}
      <Stat label="Forecast" value={dollars(month.forecast_usd)}>
        <span className="hint">{month.forecast_usd > cap ? "Above the monthly cap" : "By the month's end"}</span>
      </Stat>
      <Stat label={`Last ${span} days`} value={<Cost usd={total_usd} />}>
        <span className="hint">
          {dollars(estimated_usd)} of it estimated
          <br />
          {dollars(cache_saved_usd)} saved by caching
        </span>
      </Stat>
    </div>
  );
}

function Breakdown({ query }: { query: Pick<CostQuery, "agent" | "from" | "group_by"> }) {
  return (
    <Loaded from={useApi("GET /v1/costs", { query })}>
      {({ items }) => (
        <Table
          rows={items}
          keyOf={({ key }) => key}
          columns={[
            { title: humanize(query.group_by), kind: "main", cell: ({ key }) => <strong>{key}</strong> },
            { title: "Calls", kind: "end", cell: ({ calls }) => count(calls) },
            { title: "Tokens in", kind: "end", wide: true, cell: (row) => count(row.input_tokens) },
            { title: "Tokens out", kind: "end", wide: true, cell: (row) => count(row.output_tokens) },
            { title: "Cache saved", kind: "end", wide: true, cell: (row) => dollars(row.cache_saved_usd) },
            { title: "Estimated", kind: "end", wide: true, cell: (row) => dollars(row.estimated_usd) },
            { title: "Cost", kind: "end", cell: (row) => <Cost usd={row.cost_usd} /> },
          ]}
          empty={
            <Empty icon={CircleDollarSign} title="No model calls in this period">
              <Link href="/console">Run an agent</Link>, and each of its calls is counted here.
            </Empty>
          }
        />
      )}
    </Loaded>
  );
}
