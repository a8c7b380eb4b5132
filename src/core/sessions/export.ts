import type { Run } from "../../contract/runs.ts";
import type { ExportFormat } from "../../contract/sessions.ts";
import { itemsOf } from "../runs/history/history.ts";
import type { Runtime } from "../runs/runtime.ts";
import { textOf } from "../runs/steps/queries.ts";
import type { RunState } from "../runs/steps/steps.ts";
import { viewOf } from "../runs/steps/view.ts";
import { shownInput } from "../tools/input.ts";
import { findSession, PAGE_CHARS } from "./read.ts";

const RUNS_A_PAGE = 200;

interface Said {
  role: "user" | "assistant";
  text: string;
  tool_calls?: { name: string; input: unknown; output: string | null }[];
}

export interface ExportPage {
  text: string;
  /** Pass this as `after` to read on. Undefined at the end. */
  next: number | undefined;
}

/** The next part of a session's export. Compaction does not affect it: every turn is included in full. */
export function exportPage(
  runtime: Pick<Runtime, "agent" | "hooks" | "log" | "sessions">,
  name: string,
  { format, after }: { format: ExportFormat; after: number },
): ExportPage {
  const { log } = runtime;
  findSession(runtime, name);
  const page: ExportPage = { text: "", next: undefined };
  for (const head of log.headsAfter(name, after, RUNS_A_PAGE)) {
    const run = log.read(head);
    const [view, messages] = [viewOf(runtime, run), messagesOf(run)];
    page.text += format === "jsonl" ? `${JSON.stringify({ ...view, messages })}\n` : asMarkdown(view, messages);
    page.next = head.seq;
    if (page.text.length > PAGE_CHARS) break;
  }
  return page;
}

function messagesOf({ request, steps }: RunState): Said[] {
  return itemsOf(request, steps).flatMap((item): Said[] => {
    if (item.role !== "assistant") return item.role === "user" ? [{ role: "user", text: item.text }] : [];
    const tool_calls = item.parts
      .filter((part) => part.type === "tool_call")
      .map((call, position) => ({
        name: call.name,
        input: shownInput(call.arguments),
        output: item.answers[position]?.text ?? null,
      }));
    return [{ role: "assistant", text: textOf(item.parts), tool_calls }];
  });
}

/** Messages are quoted, so that none of it can pass for a heading or a speaker. */
function asMarkdown({ id, status, error, input, created_at }: Run, messages: Said[]): string {
  const quote = (who: string, text: string) => (text === "" ? [] : `**${who}**\n\n${text.replace(/^/gm, "> ")}`);
  const said = messages.flatMap(({ role, text, tool_calls = [] }) => [
    quote(role === "user" ? "User" : "Agent", text),
    ...tool_calls.map(({ name, input, output }) =>
      quote("Tool", `${name} ${JSON.stringify(input)}\n\n${output ?? "It did not run."}`),
    ),
  ]);
  const blocks = [
    `## ${created_at} · ${status} · ${id}`,
    ...(said.length > 0 ? said : [quote("User", input)]),
    quote("Error", error ? `${error.code}: ${error.message}` : ""),
  ];
  return `${blocks.flat().join("\n\n")}\n\n`;
}
