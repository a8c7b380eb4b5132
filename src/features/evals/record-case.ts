import { stringify } from "yaml";
import { HoldfastError } from "../../contract/errors.ts";
import type { CaseRequest, MadeCase } from "../../contract/evals.ts";
import {
  type AgentHost,
  type Conversation,
  invalidAgent,
  isMainAgentRun,
  type RunState,
  scopeOf,
  toChanges,
} from "../../core/index.ts";
import { EXAMPLE_PREFIX } from "./case.ts";
import { readSuite } from "./suite.ts";

/** These work on the agent's own folder, which is part of what a case tests. */
const FOLDER_TOOLS = [
  "read_file",
  "list_files",
  "grep_files",
  "search_memory",
  "load_skill",
  "load_skill_file",
  "run_code",
];
/** Allows for a cold prompt cache and a longer answer. */
const COST_MARGIN = 3;

export async function recordCase(host: AgentHost, id: string, request: CaseRequest, author: string): Promise<MadeCase> {
  const run = host.runs.find(id);
  const { task, privateTo } = run.request;
  if (task.kind !== "conversation" || !isMainAgentRun(task) || run.record.endedAt === null)
    throw new HoldfastError("conflict", "Only a run of the agent itself that has ended can become a case.");
  if (privateTo !== undefined && !request.dry_run) {
    const remedy = "Take its text with `dry_run`, remove what is private, and commit that.";
    throw new HoldfastError(
      "conflict",
      `This run is private to its session, and every session can read a case. ${remedy}`,
    );
  }

  const { name = `run-${id.slice(-8)}`, category } = request;
  const path = `evals/golden/${category}/${name}.md`;
  const { untrusted, tools, output_schema } = task;
  const fields = { test_id: name, category, untrusted, tools, output_schema };
  const text = `---\n${stringify(fields)}---\n\n${sectionsOf(host, run, task, request)}`;
  const { diagnostics } = readSuite(new Map([[path, text]]));
  if (diagnostics.length > 0) throw invalidAgent(diagnostics);
  if (request.dry_run) return { path, text, commit: null };

  const edit = async () => {
    if (host.files.tree.file(path)) throw new HoldfastError("conflict", `${path} exists. Give another \`name\`.`);
    return toChanges({ [path]: text });
  };
  return { path, text, commit: (await host.files.commit(edit, { author, message: `Record a case from ${id}` })).id };
}

function sectionsOf(host: AgentHost, run: RunState, task: Conversation, { expected }: CaseRequest): string {
  const { spec } = host.files;
  const { status, output, cost_usd } = host.runs.view(run);
  const isExample = status === "succeeded" && expected === undefined;
  const calls = host.runs
    .finishedCalls(run)
    .filter(({ name }) => !FOLDER_TOOLS.includes(name) && !Object.hasOwn(spec.subagents, name));
  const stubs = [...Map.groupBy(calls, ({ name }) => name)].map(([name, toolCalls]) => [
    name,
    toolCalls.map(({ result, output }) => (result?.status === "ok" ? output : { error: output })),
  ]);
  const called = new Set(calls.flatMap(({ name, result }) => (isExample && result?.status === "ok" ? name : [])));
  const binds = Object.values(spec.http_tools).some(({ bind = {} }) => Object.keys(bind).length > 0);
  const { trigger, headers, session } = scopeOf(run.request);

  const sections = {
    Input: quoted(task.input),
    Instructions: task.instructions && quoted(task.instructions),
    "Expected behavior": quoted(isExample ? EXAMPLE_PREFIX + output : (expected ?? "It does what was asked.")),
    Assertions: fenced({
      ...(called.size > 0 && { tools_called: [...called] }),
      max_usd: isExample ? Math.max(1, Math.ceil(cost_usd * COST_MARGIN * 100)) / 100 : (spec.budget.per_run_usd ?? 5),
    }),
    Stubs: stubs.length > 0 && fenced(Object.fromEntries(stubs)),
    Scope: binds && fenced({ trigger, headers, session: session ?? undefined }),
    Notes: `Recorded from the run ${run.record.id}, without its attachments or its session's earlier turns.`,
  };
  return Object.entries(sections)
    .flatMap(([heading, body]) => (body ? `## ${heading}\n\n${body}\n` : []))
    .join("\n");
}

const quoted = (text: string) =>
  text
    .split(/\r\n?|\n/)
    .map((line) => `> ${line}`)
    .join("\n");

/** With no block scalars, no line of a value can close the fence. */
const fenced = (value: unknown) =>
  `\`\`\`yaml\n${stringify(value, { lineWidth: 0, blockQuote: false, doubleQuotedAsJSON: true, defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" })}\`\`\``;
