import type { AlertType, MessageFormat, NewAlert } from "../../contract/alerts.ts";
import { isoTime } from "../../storage/paging.ts";
import type { Answer } from "./notices.ts";
import { split } from "./text.ts";

/** Telegram allows 4,096 characters and Slack advises 4,000; this leaves room for a part number and a last line. */
const PART_CHARS = 3500;
const MAX_PARTS = 10;

interface Envelope<Type, Data> {
  type: Type;
  timestamp: string;
  /** `url` is null until `public_url` is set. */
  data: Data & { url: string | null };
}

type AlertData = Pick<NewAlert, "agent" | "run_id" | "message"> & { alert_id: string; count: number; first_at: string };

/** The body of a message in the `standard` format. */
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

export interface Part {
  contentType: string;
  body: string;
}

/** The bodies to post, in order. Whatever a model or a payload wrote is shown as it is, and never read as markup. */
export function partsOf(message: Message, format: MessageFormat, url: URL): Part[] {
  switch (format) {
    case "standard":
      return [json(message)];
    case "text":
      return textsOf(message, Infinity).map((body) => ({ contentType: "text/plain; charset=utf-8", body }));
    case "slack":
      return textsOf(message, PART_CHARS).map((text) =>
        json({ text: escapeForSlack(text), mrkdwn: false, parse: "none", unfurl_links: false, unfurl_media: false }),
      );
    case "telegram": {
      const chat_id = url.searchParams.get("chat_id") ?? undefined;
      return textsOf(message, PART_CHARS).map((text) =>
        json({ chat_id, text, link_preview_options: { is_disabled: true } }),
      );
    }
  }
}

const json = (value: object): Part => ({ contentType: "application/json", body: JSON.stringify(value) });

/** Slack finds mentions and links between angle brackets, even with `mrkdwn` off. */
const escapeForSlack = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function textsOf(message: Message, chars: number): string[] {
  const pieces = split(plainTextOf(message).toWellFormed(), chars);
  const sent = pieces.slice(0, MAX_PARTS);
  const isCut = pieces.length > sent.length || (message.type === "run.succeeded" && message.data.truncated);
  const fullText = message.data.url ?? ("run_id" in message.data ? `run ${message.data.run_id}` : "the dashboard");
  return sent.map((piece, position) => {
    const number = sent.length > 1 ? `(${position + 1}/${sent.length}) ` : "";
    const ending = isCut && position === sent.length - 1 ? `\n[Cut here. For the rest, see ${fullText}]` : "";
    return number + piece + ending;
  });
}

function plainTextOf({ type, data }: Message): string {
  if (type === "run.succeeded") return data.output.trim() || `Run ${data.run_id} succeeded, and its answer is empty.`;
  const repeats = type !== "alert.test" && data.count > 1 ? `, ${data.count} times since ${data.first_at}` : "";
  return [`Holdfast: ${type}${repeats}`, data.message, data.url].filter(Boolean).join("\n");
}
