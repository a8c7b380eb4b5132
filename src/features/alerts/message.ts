import type { AlertType, NewAlert } from "../../contract/alerts.ts";
import { isoTime } from "../../storage/paging.ts";
import type { Answer } from "./notices.ts";

interface Envelope<Type, Data> {
  type: Type;
  timestamp: string;
  /** `url` is null until `public_url` is set. */
  data: Data & { url: string | null };
}

type AlertData = Pick<NewAlert, "agent" | "run_id" | "message"> & { alert_id: string; count: number; first_at: string };

/** What a destination is told, as the `standard` format sends it. */
export type Message =
  | Envelope<AlertType, AlertData>
  | Envelope<"run.succeeded", Answer>
  | Envelope<"alert.test", { agent: string | null; message: string }>;

export function alertMessage(
  incident: { id: string; latest: NewAlert; count: number; createdAt: number; lastAt: number },
  publicUrl: string | null,
): Message {
  const { id, latest, count, createdAt, lastAt } = incident;
  const { type, agent, run_id, message, data } = latest;
  const url = linkTo(publicUrl, pageOf(latest));
  return {
    type,
    timestamp: isoTime(lastAt),
    data: { ...data, alert_id: id, agent, run_id, message, count, first_at: isoTime(createdAt), url },
  };
}

export function answerMessage(answer: Answer, at: number, publicUrl: string | null): Message {
  const url = linkTo(publicUrl, `runs/${answer.run_id}`);
  return { type: "run.succeeded", timestamp: isoTime(at), data: { ...answer, url } };
}

export function testMessage(agent: string | null, at: number, publicUrl: string | null): Message {
  const message = `This is a test of the alerts of ${agent === null ? "the fleet" : `agent ${agent}`}. Nothing is wrong.`;
  return { type: "alert.test", timestamp: isoTime(at), data: { agent, message, url: linkTo(publicUrl, "alerts") } };
}

function pageOf({ type, agent, run_id, data }: NewAlert): string {
  if (typeof data.approval_id === "string") return `approvals/${data.approval_id}`;
  if (type.startsWith("budget.") && data.cap !== "per_run") return "costs";
  if (type === "chain.stopped") return `teams/${data.team}?chain=${data.chain_id}`;
  if (type === "schedule.missed") return `agents/${agent}/schedules`;
  if (run_id !== null) return `runs/${run_id}`;
  return agent === null || type === "outbox.parked" ? "alerts" : `agents/${agent}`;
}

function linkTo(publicUrl: string | null, page: string): string | null {
  if (publicUrl === null) return null;
  const { origin, pathname } = new URL(publicUrl);
  return `${origin}${pathname.replace(/(\/app)?\/*$/, "")}/app/${page}`;
}
