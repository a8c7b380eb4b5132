import type { MessageFormat } from "../../contract/alerts.ts";
import type { Message } from "./message.ts";
import { split } from "./text.ts";

/** Telegram takes 4,096 characters and Slack advises 4,000; this leaves room for a part's number and a last line. */
const PART_CHARS = 3500;
const MAX_PARTS = 10;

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
  const pieces = split(wordsOf(message).toWellFormed(), chars);
  const sent = pieces.slice(0, MAX_PARTS);
  const isCut = pieces.length > sent.length || (message.type === "run.succeeded" && message.data.truncated);
  const whole = message.data.url ?? ("run_id" in message.data ? `run ${message.data.run_id}` : "the dashboard");
  return sent.map((piece, position) => {
    const number = sent.length > 1 ? `(${position + 1}/${sent.length}) ` : "";
    const ending = isCut && position === sent.length - 1 ? `\n[Cut here. For the rest, see ${whole}]` : "";
    return number + piece + ending;
  });
}

function wordsOf({ type, data }: Message): string {
  if (type === "run.succeeded") return data.output.trim() || `Run ${data.run_id} succeeded, and its answer is empty.`;
  const repeats = type !== "alert.test" && data.count > 1 ? `, ${data.count} times since ${data.first_at}` : "";
  return [`Holdfast: ${type}${repeats}`, data.message, data.url].filter(Boolean).join("\n");
}
