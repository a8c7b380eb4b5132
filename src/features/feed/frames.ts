import type { FeedEvent, FeedFilter } from "../../contract/feed.ts";
import { KIB } from "../../contract/limits.ts";

/** Feed events are summaries; a run's own event stream has the full text. */
const TEXT_CHARACTERS = 500;
const LIST_ITEMS = 20;
const FRAME_BYTES = 32 * KIB;

function shorten(_key: string, value: unknown): unknown {
  if (Array.isArray(value)) return value.slice(0, LIST_ITEMS);
  if (typeof value !== "string" || value.length <= TEXT_CHARACTERS) return value;
  return `${value.slice(0, TEXT_CHARACTERS).toWellFormed()}…`;
}

/** Lists, tool inputs and an error's details are the only parts that can be large once texts are short. */
function strip(key: string, value: unknown): unknown {
  if (Array.isArray(value)) return [];
  const isFreeForm = ["input", "details", "output_json"].includes(key) && typeof value === "object";
  return isFreeForm ? null : shorten(key, value);
}

/** An event as the text of one WebSocket message, of bounded size. */
export function frameOf(event: FeedEvent): string {
  const frame = JSON.stringify(event, shorten);
  return Buffer.byteLength(frame) <= FRAME_BYTES ? frame : JSON.stringify(event, strip);
}

/** An event must match one value of each list in the filter. The kind `run` matches every `run.*`. */
export function matchesFilter(event: FeedEvent, { kind, team, agent, channel }: FeedFilter): boolean {
  const fits = (list: string | undefined, ...values: (string | null | undefined)[]) =>
    list === undefined || list.split(",").some((wanted) => values.includes(wanted));
  const sender = "sender" in event.data && typeof event.data.sender === "string" ? event.data.sender : undefined;
  return (
    fits(kind, event.event, event.event.split(".")[0]) &&
    fits(team, event.team) &&
    fits(channel, event.channel) &&
    fits(agent, "agent" in event ? event.agent : sender)
  );
}
