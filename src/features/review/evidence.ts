import pMap from "p-map";
import { valueAt } from "../../config/templates.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import {
  type AgentHost,
  type Conversation,
  type FinishedCall,
  historyItemsOf,
  inputOf,
  isDryRun,
  type QuotedInput,
  type RunState,
} from "../../core/index.ts";
import { stagedNotesOf } from "./notes.ts";

/** Only the latest calls are shown. With more, each one's share of the prompt would be too small to be useful. */
const MAX_CALLS = 200;
const MAX_FILES = 20;
const FILE_TOOLS = ["write_file", "edit_file"];

/** What a run was asked, what it really did, and what it answered. The agent's reasoning is left out on purpose. */
export async function evidenceOf(host: AgentHost, run: RunState, answer: string): Promise<QuotedInput[]> {
  const calls = host.runs.finishedCalls(run);
  // A dry run wrote nothing, and its calls show what it would have written.
  const paths = isDryRun(run.request) ? [] : [...new Set(calls.flatMap(pathsWrittenBy))].slice(-MAX_FILES);
  const stagedNotes = stagedNotesOf(host, run);
  const toFile = async (path: string) => {
    const text = stagedNotes?.textOf(path) ?? (await host.runs.files(run.request).readText(path));
    return { kind: "file", about: path, text: text ?? "[It has been deleted.]" };
  };
  return [
    ...requestOf(run),
    ...quoteCalls(calls),
    ...(await pMap(paths, toFile, CONNECTION_LIMIT)),
    { kind: "answer", text: answer },
  ];
}

/** The request as the model received it, with the caller's instructions. */
export function requestOf({ request, steps }: RunState): QuotedInput[] {
  const asked = historyItemsOf(request, steps).flatMap((item) =>
    item.role === "user" && item.isRequest ? item.text : [],
  );
  const task: Partial<Conversation> = request.task.kind === "conversation" ? request.task : {};
  const attached = task.attachments && "The request had attachments, which are not shown here.";
  const texts = [task.instructions, ...(asked.length > 0 ? asked : [task.input]), attached];
  return texts.flatMap((text) => (text ? [{ kind: "request", text }] : []));
}

export function quoteCalls(calls: FinishedCall[]): QuotedInput[] {
  const shown = calls.slice(-MAX_CALLS).map((call) => ({
    kind: "tool-call",
    about: `${call.name}, which ended ${call.result?.status}`,
    text: `Input: ${JSON.stringify(inputOf(call))}\nResult: ${call.output}`,
  }));
  if (shown.length === calls.length && calls.length > 0) return shown;
  const text =
    calls.length === 0 ? "No tool was called." : `${calls.length - shown.length} earlier calls are left out.`;
  return [{ kind: "tool-calls", text }, ...shown];
}

function pathsWrittenBy(call: FinishedCall): string[] {
  const path = valueAt(inputOf(call), "path");
  return call.result?.status === "ok" && FILE_TOOLS.includes(call.name) && typeof path === "string"
    ? [path]
    : (call.result?.captures ?? []);
}
