import { Activity } from "lucide-react";
import { Link } from "wouter";
import { FEED_LENGTH, feedEvents, feedStatus, type ReceivedEvent } from "../api/feed.ts";
import { useUrlState } from "../api/url-state.ts";
import { Status } from "../ui/badge.tsx";
import { AgentFilter } from "../ui/filter.tsx";
import { dollars, humanize, tokens } from "../ui/format.ts";
import { runPath, teamPath } from "../ui/links.tsx";
import { Empty } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { type Column, Table } from "../ui/table.tsx";
import { summarizeInput } from "./approvals/format.ts";

function detailOf({ event, data }: ReceivedEvent): string {
  switch (event) {
    case "model.started":
      return `${data.model}, ${dollars(data.held_usd)} held`;
    case "model.ended":
      return `${tokens(data.usage)}, ${dollars(data.cost_usd)}`;
    case "tool.started":
      return `${data.name} ${summarizeInput(data.input)}`;
    case "tool.ended":
      return `${data.name}: ${data.status}`;
    case "approval.requested":
    case "approval.decided":
      return `${data.tool}: ${data.status}`;
    case "child.started":
      return data.agent;
    case "channel.message":
      return `${data.channel}: ${data.content}`;
    case "chain.stopped":
      return data.error.message;
    case "team.changed":
      return `version ${data.version}, by ${data.author}`;
    case "run.ended":
      return `${data.status}, ${dollars(data.cost_usd)}: ${data.error?.message ?? data.output ?? ""}`;
    default:
      return String(("message" in data && data.message) || ("reason" in data && data.reason) || "");
  }
}

const agentOf = (event: ReceivedEvent) => ("agent" in event ? event.agent : undefined);

const COLUMNS: Column<ReceivedEvent>[] = [
  { title: "Time", wide: true, cell: ({ receivedAt }) => <time>{new Date(receivedAt).toLocaleTimeString()}</time> },
  { title: "Agent", cell: (event) => agentOf(event) ?? `team ${event.team}` },
  {
    title: "Event",
    kind: "main",
    cell: (event) => (
      <Link href={"run_id" in event ? runPath(event.run_id) : teamPath(event.team)} className="row-link">
        {humanize(event.event)} <span className="muted">{detailOf(event)}</span>
      </Link>
    ),
  },
];

export default function ActivityPage() {
  const [{ agent }] = useUrlState();
  const status = feedStatus.useValue();
  const events = feedEvents.useValue().filter((event) => !agent || agentOf(event) === agent);
  return (
    <Page
      title="Activity"
      badge={<span role="status">{status && <Status value={status} />}</span>}
      description={`The latest ${FEED_LENGTH} events since this tab was opened. What happens while it is offline is only in Runs.`}
      actions={<AgentFilter />}
    >
      <Table
        rows={events}
        columns={COLUMNS}
        keyOf={({ serial }) => String(serial)}
        empty={
          <Empty icon={Activity} title={status ? "Quiet for now" : "A recording has no live feed"}>
            Each step of each agent appears here as it happens. <Link href="/console">Talk to an agent</Link> to see
            some.
          </Empty>
        }
      />
    </Page>
  );
}
