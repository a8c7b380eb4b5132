import { Bell, BellRing } from "lucide-react";
import { Link } from "wouter";
import type { Alert } from "../../../src/contract/alerts.ts";
import { useNow } from "../api/clock.ts";
import { usePages } from "../api/hooks.ts";
import { useCan } from "../api/session.ts";
import { oneOf, useUrlState } from "../api/url-state.ts";
import { Badge, toneOf } from "../ui/badge.tsx";
import { AgentFilter, SegmentedControl } from "../ui/filter.tsx";
import { humanize } from "../ui/format.ts";
import { AgentLink, approvalPath, RunLink } from "../ui/links.tsx";
import { Empty, Loaded, Message } from "../ui/loaded.tsx";
import { Page } from "../ui/page.tsx";
import { LoadMore } from "../ui/table.tsx";
import { RelativeTime } from "../ui/time.tsx";
import { Acknowledge, Snooze } from "./alert-actions.tsx";

const VIEWS = ["all", "open"] as const;

export default function Alerts() {
  const [{ agent, show }, change] = useUrlState();
  const view = oneOf(VIEWS, show) ?? "all";
  const needs_attention = view === "open" ? "true" : undefined;
  const alerts = usePages("GET /v1/alerts", { query: { agent, needs_attention, limit: 50 } });
  const destinations = useCan("fleet") && <Link href="/settings/alerts">Where alerts are sent</Link>;

  return (
    <Page title="Alerts" actions={destinations}>
      <div className="row">
        <SegmentedControl
          label="Show"
          choices={VIEWS}
          value={view}
          text={humanize}
          onChange={(show) => change({ show })}
        />
        <AgentFilter />
      </div>
      <Loaded from={alerts}>
        {(items) =>
          items.length === 0 ? (
            <div className="card">
              <Empty icon={Bell} title="No alerts">
                Failed runs, missed schedules and caps that run low appear here. {destinations}
              </Empty>
            </div>
          ) : (
            <ul className="card list">
              {items.map((alert) => (
                <AlertRow key={alert.id} alert={alert} />
              ))}
            </ul>
          )
        }
      </Loaded>
      <LoadMore of={alerts} />
    </Page>
  );
}

function AlertRow({ alert }: { alert: Alert }) {
  const { type, agent, run_id, message, count, deliveries, needs_attention, acknowledged_by, snoozed_until } = alert;
  const { approval_id } = alert.data;
  const isSnoozed = Date.parse(snoozed_until ?? "") > useNow();
  return (
    <li>
      <span className={`emblem wide ${needs_attention ? "warn" : "neutral"}`}>
        {needs_attention ? <BellRing /> : <Bell />}
      </span>
      <div className="grow">
        <div className="row">
          <strong>{humanize(type)}</strong>
          {count > 1 && <Badge>{count} times</Badge>}
          {isSnoozed && <Badge>Snoozed</Badge>}
          {!needs_attention && acknowledged_by && <Badge>Acknowledged by {acknowledged_by}</Badge>}
        </div>
        <p className="plain-text">
          <Message text={message} />
        </p>
        <div className="row hint">
          <RelativeTime at={alert.last_at} />
          {agent && <AgentLink name={agent} />}
          <RunLink id={run_id} />
          {typeof approval_id === "string" && <Link href={approvalPath(approval_id)}>View approval</Link>}
          {deliveries.map(({ source, destination, format, status, answer }) => (
            <Badge key={`${source} ${destination} ${format}`} tone={toneOf(status)}>
              {destination}: {status}
              {status !== "delivered" && answer && ` (${answer})`}
            </Badge>
          ))}
        </div>
      </div>
      {needs_attention && <Acknowledge alert={alert} />}
      <Snooze alert={alert} />
    </li>
  );
}
