import { CircleCheck } from "lucide-react";
import { Link } from "wouter";
import { useAll, useApi, useApiIf } from "../../api/hooks.ts";
import { useCan } from "../../api/session.ts";
import { ErrorNote, Loading, Message } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { type Concern, ofAlert, ofApproval, ofBudget, ofSchedule } from "./concerns.tsx";

/** Of each kind, so that a flood of one does not hide the others. */
const SHOWN = 5;

function few(concerns: Concern[], what: string, href: string): Concern[] {
  const next = concerns[SHOWN];
  if (!next) return concerns;
  const { icon, tone } = next;
  return [...concerns.slice(0, SHOWN), { key: href, icon, tone, title: `More ${what}…`, detail: null, href }];
}

export function Attention() {
  const seesFleet = useCan("fleet");
  const approvals = useApi("GET /v1/approvals", { query: { status: "pending" } });
  const schedules = useApi("GET /v1/schedules", { query: { health: "unhealthy" } });
  const alerts = useApi("GET /v1/alerts", { query: { needs_attention: "true", limit: 500 } });
  const budgets = useAll("GET /v1/budgets", { query: { limit: 500 } });
  const fleet = useApiIf(seesFleet, "GET /v1/budget");

  const readings = [approvals, schedules, alerts, budgets, ...(seesFleet ? [fleet] : [])];
  const failed = readings.find(({ error }) => error);
  // "Nothing needs you" is said only when every source has said so.
  const isComplete = !failed && readings.every(({ data }) => data);
  const unhealthy = schedules.data?.items ?? [];
  const concerns = [
    ...few(approvals.data?.items.map(ofApproval) ?? [], "approvals", "/approvals"),
    ...few(unhealthy.map(ofSchedule), "schedules", "/agents"),
    ...few(alerts.data?.items.flatMap((alert) => ofAlert(alert, unhealthy)) ?? [], "alerts", "/alerts"),
    ...few([fleet.data ?? [], budgets.data ?? []].flat().flatMap(ofBudget), "caps", "/costs"),
  ];

  return (
    <Section title="Needs you">
      {failed?.error && <ErrorNote error={failed.error} retry={failed.refetch} />}
      {concerns.length > 0 ? (
        <ul className="card list">
          {concerns.map(({ key, icon: Icon, tone, title, detail, href, aside, action }) => (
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
