import type { NewAlert } from "../../contract/alerts.ts";
import { derivedId } from "../../storage/ids.ts";

/** Alerts with the same problem are repeats of each other, and are counted rather than sent. */
export const problemOf = (alert: NewAlert): string =>
  derivedId(JSON.stringify([alert.type, alert.agent, causeOf(alert)]));

function causeOf({ id, type, message, data }: NewAlert): unknown {
  switch (type) {
    case "run.failed":
    case "run.escalated": {
      // Messages differ by request ids and figures. But a bad key and an outage share a code, and differ in status.
      const status = data.code === "provider_error" ? /\b[45]\d\d\b/.exec(message)?.[0] : undefined;
      return [data.trigger, data.origin, data.code, status];
    }
    case "budget.exceeded":
      // Each run, session and chain has an account of its own, under one cap.
      return data.cap === "per_run" || data.cap === "session_daily" || data.cap === "per_chain" ? data.cap : id;
    case "chain.stopped":
      return [data.team, data.code];
    case "schedule.missed":
      return data.schedule;
    case "delivery.failed":
    case "outbox.parked":
      return [data.origin, data.destination];
    case "budget.breached":
    case "agent.unresponsive":
      return null;
    case "budget.warning":
    case "approval.requested":
      return id;
  }
}
