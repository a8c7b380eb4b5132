import { CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { useAll, useApi, useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { ErrorCallout, Loading, Message } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { type AttentionItem, alertItems, approvalItem, budgetItems, scheduleItem } from "./attention-items.tsx";

/** Per kind, so that a flood of one kind does not hide the others. */
const MAX_SHOWN = 5;

function truncate(items: AttentionItem[], what: string, href: string): AttentionItem[] {
  const next = items[MAX_SHOWN];
  if (!next) return items;
  const { icon, tone } = next;
  return [...items.slice(0, MAX_SHOWN), { key: href, icon, tone, title: `More ${what}…`, detail: null, href }];
}

export function Attention() {
  const canReadFleet = useCan("fleet");
  const approvals = useApi("GET /v1/approvals", { query: { status: "pending" } });
  const schedules = useApi("GET /v1/schedules", { query: { health: "unhealthy" } });
  const alerts = useApi("GET /v1/alerts", { query: { needs_attention: "true", limit: 500 } });
  const budgets = useAll("GET /v1/budgets", { query: { limit: 500 } });
  const fleet = useApiIf(canReadFleet, "GET /v1/budget");

  const queries = [approvals, schedules, alerts, budgets, ...(canReadFleet ? [fleet] : [])];
  const failed = queries.find(({ error }) => error);
  // "Nothing needs you" is shown only after every query has succeeded.
  const isComplete = !failed && queries.every(({ data }) => data);
  const unhealthy = schedules.data?.items ?? [];
  const items = [
    ...truncate(approvals.data?.items.map(approvalItem) ?? [], "approvals", "/approvals"),
    ...truncate(unhealthy.map(scheduleItem), "schedules", "/agents"),
    ...truncate(alerts.data?.items.flatMap((alert) => alertItems(alert, unhealthy)) ?? [], "alerts", "/alerts"),
    ...truncate([fleet.data ?? [], budgets.data ?? []].flat().flatMap(budgetItems), "caps", "/costs"),
  ];

  return (
    <Section title="Needs you">
      {failed?.error && <ErrorCallout error={failed.error} retry={failed.refetch} />}
      {items.length > 0 ? (
        <ul className="card list">
          {items.map(({ key, icon: Icon, tone, title, detail, href, aside, action }) => (
            <li key={key}>
              <span className={`emblem ${tone}`}>
                <Icon />
              </span>
              <div className="grow">
                <Link href={href} className="row-link">
                  {title}
                </Link>
                <div className="muted cut">{detail && <Message text={detail} />}</div>
              </div>
              <span className="hint wide">{aside}</span>
              {action}
            </li>
          ))}
        </ul>
      ) : isComplete ? (
        <ul className="card list">
          <li>
            <span className="emblem good">
              <CircleCheck />
            </span>
            <div className="grow">
              <strong>Nothing needs you</strong>
              <div className="muted">No approval is waiting, no schedule is in trouble and no cap is nearly spent.</div>
            </div>
          </li>
        </ul>
      ) : (
        !failed && <Loading />
      )}
    </Section>
  );
}
