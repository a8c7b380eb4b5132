import { Square } from "lucide-react";
import { Link } from "wouter";
import type { Chain, ChainTree } from "../../../../src/contract/teams.ts";
import { useApi, usePages } from "../../api/hooks.ts";
import { Badge, Status, type Tone } from "../../ui/badge.tsx";
import { ActionButton } from "../../ui/button.tsx";
import { dollars, humanize } from "../../ui/format.ts";
import { chainPath, runPath, teamPath } from "../../ui/links.tsx";
import { Callout, Empty, Loaded } from "../../ui/loaded.tsx";
import { Cost } from "../../ui/money.tsx";
import { Section } from "../../ui/page.tsx";
import { type Column, ListTable, Table } from "../../ui/table.tsx";
import { RelativeTime } from "../../ui/time.tsx";

const TONES: Record<Chain["status"], Tone> = {
  active: "busy",
  quiet: "neutral",
  stopped: "warn",
  cancelled: "neutral",
};

const CHAINS: Column<Chain>[] = [
  {
    title: "Origin",
    kind: "main",
    cell: ({ team, id, origin }) => (
      <Link href={chainPath(team, id)} className="row-link">
        {origin}
      </Link>
    ),
  },
  {
    title: "Status",
    cell: ({ status, error }) => <Badge tone={TONES[status]}>{humanize(error?.code ?? status)}</Badge>,
  },
  { title: "Hops", kind: "end", wide: true, cell: ({ hops, max_hops }) => `${hops} of ${max_hops}` },
  { title: "Runs", kind: "end", cell: ({ run_count }) => run_count },
  { title: "Cost", kind: "end", cell: ({ cost_usd }) => <Cost usd={cost_usd} /> },
  { title: "Started", kind: "end", wide: true, cell: ({ created_at }) => <RelativeTime at={created_at} /> },
];

export function Chains({ team }: { team: string }) {
  const chains = usePages("GET /v1/teams/{team}/chains", { params: { team }, query: { limit: 20 } });
  return (
    <Section title="Chains" description="A chain is all the runs that one external event caused.">
      <ListTable from={chains} columns={CHAINS} keyOf={({ id }) => id} empty={<Empty title="No chains yet" />} />
    </Section>
  );
}

type Row = ChainTree["runs"][number] & { depth: number };

/** Orders the runs depth-first, each after the run that caused it. */
function rowsOf({ runs }: ChainTree): Row[] {
  const ids = new Set(runs.map(({ id }) => id));
  const byCause = Map.groupBy(runs, ({ caused_by }) => (caused_by && ids.has(caused_by) ? caused_by : null));
  const below = (cause: string | null, depth: number): Row[] =>
    (byCause.get(cause) ?? []).flatMap((run) => [{ ...run, depth }, ...below(run.id, depth + 1)]);
  return below(null, 0);
}

const MAX_INDENT = 10;

const RUNS: Column<Row>[] = [
  {
    title: "Run",
    kind: "main",
    cell: ({ id, member, agent, depth }) => (
      <Link href={runPath(id)} className="row-link" style={{ paddingLeft: `${Math.min(depth, MAX_INDENT)}em` }}>
        {member ?? agent}
      </Link>
    ),
  },
  { title: "Trigger", wide: true, cell: ({ trigger }) => humanize(trigger) },
  { title: "Hop", kind: "end", wide: true, cell: ({ hop }) => hop },
  { title: "Status", cell: ({ status }) => <Status value={status} /> },
  { title: "Cost", kind: "end", cell: ({ cost_usd }) => <Cost usd={cost_usd} /> },
];

export function ChainRuns(params: { team: string; id: string }) {
  const cancel = (
    <ActionButton need="run" act={(client) => client.request("POST /v1/teams/{team}/chains/{id}/cancel", { params })}>
      <Square /> Cancel the chain
    </ActionButton>
  );
  return (
    <Loaded from={useApi("GET /v1/teams/{team}/chains/{id}", { params })}>
      {(chain) => (
        <Section
          title="Chain"
          description={`It began with ${chain.origin}, and has cost ${dollars(chain.cost_usd)} of ${dollars(chain.per_chain_usd)}.`}
          actions={
            <>
              <Link href={teamPath(params.team)}>Show the graph</Link>
              {chain.status !== "cancelled" && cancel}
            </>
          }
        >
          {chain.error && <Callout tone="warn">{chain.error.message}</Callout>}
          <Table rows={rowsOf(chain)} columns={RUNS} keyOf={({ id }) => id} empty={<Empty title="No runs" />} />
        </Section>
      )}
    </Loaded>
  );
}
