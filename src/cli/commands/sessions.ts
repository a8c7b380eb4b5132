import { Readable } from "node:stream";
import { Option } from "commander";
import type { Run } from "../../contract/runs.ts";
import type { Session, SessionDetail, SessionSettings } from "../../contract/sessions.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { count, formatCost, keyValues, plural, time, tokens } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { streamBody } from "../stream-body.ts";
import { show, write } from "../terminal.ts";

const EXAMPLES = {
  list: "holdfast sessions triage",
  show: "holdfast sessions show triage monday -n 5",
  export: "holdfast sessions export triage monday > monday.md",
  fork: "holdfast sessions fork triage monday retry --after RUN_ID",
  set: "holdfast sessions set triage monday --model gpt-4o-mini --mode safe",
  delete: "holdfast sessions delete triage monday",
};

const sessionCommand = (name: keyof typeof EXAMPLES, description: string) =>
  command({ name, description, examples: [EXAMPLES[name]] })
    .argument("<agent>")
    .argument("<session>");

const list = command({
  name: "list",
  description: "List an agent's sessions, most recently used first",
  examples: [EXAMPLES.list],
})
  .argument("<agent>")
  .addOption(limitOption())
  .action(async (agent: string, options: ListOptions) => {
    await showList({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/sessions", { params: { agent }, query }),
      cells: {
        NAME: (session) => session.name,
        RUNS: (session) => count(session.run_count),
        COST: formatCost,
        "LAST USED": (session) => time(session.updated_at),
        USAGE: (session) => tokens(session.usage),
      },
      whenEmpty: `No sessions. Start one with \`holdfast chat ${agent}\`.`,
    });
  });

const showOne = sessionCommand("show", "Show a session with its latest runs")
  .addOption(limitOption())
  .action(async (agent: string, session: string, options: ListOptions) => {
    const [params, query] = [{ agent, session }, { limit: options.limit }];
    const detail = await connect().request("GET /v1/agents/{agent}/sessions/{session}", { params, query });
    show(options, detail, describeWithRuns);
  });

const exportOne = sessionCommand(
  "export",
  "Print a session's transcript as Markdown, or with --json one run per line",
).action(async (agent: string, session: string, { json }: JsonOption) => {
  const client = connect();
  const response = await client.raw("GET /v1/agents/{agent}/sessions/{session}/export", {
    params: { agent, session },
    query: { format: json ? "jsonl" : "markdown" },
  });
  // A file gets the exact bytes. A terminal gets no control characters.
  for await (const text of Readable.from(streamBody(response, client), { objectMode: false }).setEncoding("utf8")) {
    if (process.stdout.isTTY) write(text);
    else process.stdout.write(text);
  }
});

const fork = sessionCommand("fork", "Start a new session with this one's history")
  .argument("<name>", "the new session's name")
  .option("--after <run>", "copy the history only up to this run")
  .action(async (agent: string, session: string, name: string, options: JsonOption & { after?: string }) => {
    const params = { agent, session };
    const body = { name, after_run_id: options.after };
    const forked = await connect().request("POST /v1/agents/{agent}/sessions/{session}/fork", { params, body });
    show(options, forked, () => `Forked ${name}, with ${plural(forked.run_count, "run")}.`);
  });

interface SetOptions extends JsonOption {
  model?: string | false;
  commit?: string | false;
  mode?: SessionSettings["permission_mode"] | false;
}

const set = sessionCommand("set", "Give a session its own model, a stricter mode, or a commit to run under")
  .option("--model <model>", "the default model for its runs")
  .option("--no-model", "go back to the agent's model")
  .addOption(new Option("--mode <mode>", "at least as strict as the agent's").choices(["safe", "edit", "yolo"]))
  .option("--no-mode", "go back to the agent's mode")
  .option("--commit <id>", "pin its runs to that commit's configuration")
  .option("--no-commit", "go back to the head")
  .action(async (agent: string, session: string, { model, mode, commit, json }: SetOptions) => {
    const body = {
      model: model === false ? null : model,
      permission_mode: mode === false ? null : mode,
      commit: commit === false ? null : commit,
    };
    const params = { agent, session };
    show({ json }, await connect().request("PATCH /v1/agents/{agent}/sessions/{session}", { params, body }), describe);
  });

const deleteOne = sessionCommand("delete", "Cancel a session's runs and permanently delete its history").action(
  async (agent: string, session: string, options: JsonOption) => {
    const params = { agent, session };
    const reply = await connect().request("DELETE /v1/agents/{agent}/sessions/{session}", { params });
    show(options, reply, () => `Deleted ${session}. Its costs stay in the ledger.`);
  },
);

export const sessions = commandGroup({
  name: "sessions",
  examples: Object.values(EXAMPLES),
  defaultCommand: list,
  subcommands: [showOne, exportOne, fork, set, deleteOne],
});

function describe(session: Session): string {
  return keyValues({
    Session: session.name,
    "Forked from": session.forked_from,
    Model: session.settings.model,
    Commit: session.settings.commit,
    Mode: session.settings.permission_mode,
    Runs: count(session.run_count),
    "Active run": session.active_run_id,
    Usage: tokens(session.usage),
    Cost: formatCost(session),
  });
}

function describeWithRuns(session: SessionDetail): string {
  const describeRun = ({ id, status, created_at, input, steering = [], output, error }: Run) =>
    [
      `${time(created_at)} · ${status} · ${id}`,
      ...[input, ...steering.map((message) => message.input)].map((text) => text.replace(/^/gm, "> ")),
      (output ?? error?.message ?? "").replace(/^/gm, "  "),
    ].join("\n");
  return [describe(session), ...session.runs.toReversed().map(describeRun)].join("\n\n");
}
