import type { Run } from "../../contract/runs.ts";
import type { ExportFormat } from "../../contract/sessions.ts";
import { historyItemsOf } from "../runs/history/from-steps.ts";
import { textOf } from "../runs/steps/queries.ts";
import type { RunState } from "../runs/steps/steps.ts";
import { viewOf } from "../runs/steps/view.ts";
import { displayInput } from "../tools/input.ts";
import { findSession, PAGE_CHARS, type SessionDeps } from "./read.ts";

const RUNS_PER_PAGE = 200;

interface ExportedMessage {
  role: "user" | "assistant";
  text: string;
  tool_calls?: { name: string; input: unknown; output: string | null }[];
}

export type ExportQuery = { format: ExportFormat; after: number };

export interface ExportPage {
  text: string;
  /** Pass this as `after` to read on. Undefined at the end. */
  next: number | undefined;
}

/** The next part of a session's export. Compaction does not affect it: every turn is included in full. */
export function exportPage(runtime: SessionDeps, name: string, { format, after }: ExportQuery): ExportPage {
  const { log } = runtime;
  findSession(runtime, name);
  const page: ExportPage = { text: "", next: undefined };
  for (const record of log.recordsAfter(name, after, RUNS_PER_PAGE)) {
    const run = log.read(record);
    const [view, messages] = [viewOf(runtime, run), messagesOf(run)];
    page.text += format === "jsonl" ? `${JSON.stringify({ ...view, messages })}\n` : asMarkdown(view, messages);
    page.next = record.seq;
    if (page.text.length > PAGE_CHARS) break;
  }
  return page;
}

function messagesOf({ request, steps }: RunState): ExportedMessage[] {
  return historyItemsOf(request, steps).flatMap((item): ExportedMessage[] => {
    if (item.role !== "assistant") return item.role === "user" ? [{ role: "user", text: item.text }] : [];
    const tool_calls = item.parts
      .filter((part) => part.type === "tool_call")
      .map((call, position) => ({
        name: call.name,
        input: displayInput(call.arguments),
        output: item.answers[position]?.text ?? null,
      }));
    return [{ role: "assistant", text: textOf(item.parts), tool_calls }];
  });
}

/** Messages are quoted, so that none of it can pass for a heading or a speaker. */
function asMarkdown({ id, status, error, input, created_at }: Run, messages: ExportedMessage[]): string {
  const quote = (who: string, text: string) => (text === "" ? [] : `**${who}**\n\n${text.replace(/^/gm, "> ")}`);
  const quotes = messages.flatMap(({ role, text, tool_calls = [] }) => [
    quote(role === "user" ? "User" : "Agent", text),
    ...tool_calls.map(({ name, input, output }) =>
      quote("Tool", `${name} ${JSON.stringify(input)}\n\n${output ?? "It did not run."}`),
    ),
  ]);
  const blocks = [
    `## ${created_at} · ${status} · ${id}`,
    ...(quotes.length > 0 ? quotes : [quote("User", input)]),
    quote("Error", error ? `${error.code}: ${error.message}` : ""),
  ];
  return `${blocks.flat().join("\n\n")}\n\n`;
}
