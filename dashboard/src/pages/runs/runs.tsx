import { ListTree, X } from "lucide-react";
import { Link } from "wouter";
import type { RunStatus } from "../../../../src/contract/runs.ts";
import { usePages } from "../../api/hooks.ts";
import { oneOf, useUrlState } from "../../api/url-state.ts";
import { Button } from "../../ui/button.tsx";
import { AgentFilter, Filter } from "../../ui/filter.tsx";
import { humanize } from "../../ui/format.ts";
import { Empty } from "../../ui/loaded.tsx";
import { Page } from "../../ui/page.tsx";
import { RunsTable } from "./runs-table.tsx";

const STATUSES: RunStatus[] = [
  "queued",
  "running",
  "waiting",
  "succeeded",
  "failed",
  "skipped",
  "cancelled",
  "timed_out",
  "escalated",
];
const TRIGGERS = ["api", "cron", "webhook", "email", "delegate", "helper"];

export default function Runs() {
  const [{ agent, status, trigger, session, parent_run_id }, change] = useUrlState();
  const filter = { agent, status: oneOf(STATUSES, status), trigger, session, parent_run_id };
  const runs = usePages("GET /v1/runs", { query: { ...filter, limit: 50 } });
  const triggers = [...TRIGGERS, ...(runs.data ?? []).map((run) => run.trigger)];

  return (
    <Page title="Runs">
      <div className="row">
        <AgentFilter />
        <Filter name="status" choices={STATUSES} label={humanize} />
        <Filter name="trigger" choices={triggers} />
        {session && (
          <Button title="Remove this filter" onClick={() => change({ session: null })}>
            <span className="cut">Session: {session}</span> <X />
          </Button>
        )}
        {parent_run_id && (
          <Button title="Remove this filter" onClick={() => change({ parent_run_id: null })}>
            Children of one run <X />
          </Button>
        )}
      </div>
      <RunsTable
        from={runs}
        empty={
          Object.values(filter).some(Boolean) ? (
            <Empty icon={ListTree} title="No run matches">
              <Link href="/runs">Clear the filters</Link> to see them all.
            </Empty>
          ) : (
            <Empty icon={ListTree} title="Nothing has run yet">
              <Link href="/console">Talk to an agent</Link>, or give one a schedule or a webhook.
            </Empty>
          )
        }
      />
    </Page>
  );
}
