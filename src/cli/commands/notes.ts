import type { Capture, NoteQuery, NoteStats } from "../../contract/memory.ts";
import { command, commandGroup, type JsonOption, parseList, parseNumber } from "../command.ts";
import { connect } from "../connect.ts";
import { columns, count, excerpt } from "../format.ts";
import { textOrStdin } from "../input.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const LIST_EXAMPLES = ["holdfast notes triage", "holdfast notes triage --filter stale --type project"];
const STATS_EXAMPLE = "holdfast notes stats triage";
const ADD_EXAMPLES = [
  'holdfast notes add triage "Refund limit" "Refunds over $200 need Maria." --type decision',
  'holdfast notes add triage "Refund limit" - --merge-into decision_refund_limit.md < more.md',
];
const SESSION = "use this session's notes (with `memory: per_session`)";

type ListFlags = ListOptions & Pick<NoteQuery, "type" | "filter" | "session"> & { staleDays?: number };

const list = command({ name: "list", description: "List notes, most recently seen first", examples: LIST_EXAMPLES })
  .argument("<agent>")
  .option("--type <type>", "user, feedback, project, decision or reference")
  .option("--filter <filter>", "live, pinned, recent, stale, orphaned, superseded, archived or expired")
  .option("--stale-days <days>", "days without being seen until a note is stale (default: 90)", parseNumber)
  .option("--session <name>", SESSION)
  .addOption(limitOption())
  .action(async (agent: string, options: ListFlags) => {
    const { type, filter, session, staleDays: stale_days } = options;
    await showList({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/agents/{agent}/notes", {
          params: { agent },
          query: { type, filter, session, stale_days, ...page },
        }),
      cells: {
        PATH: (note) => note.path,
        TYPE: (note) => note.type,
        STATUS: (note) => (note.pinned && note.status === "live" ? "pinned" : note.status),
        SEEN: (note) => note.last_seen ?? "",
        DESCRIPTION: (note) => excerpt(note.description),
      },
      whenEmpty: "No matching notes.",
    });
  });

const stats = command({
  name: "stats",
  description: "Count notes, and the tokens they use",
  examples: [STATS_EXAMPLE],
})
  .argument("<agent>")
  .option("--session <name>", SESSION)
  .action(async (agent: string, options: JsonOption & { session?: string }) => {
    const request = { params: { agent }, query: { session: options.session } };
    show(options, await connect().request("GET /v1/agents/{agent}/notes/stats", request), describe);
  });

function describe({ total, bytes, by_type, by_filter, prompt }: NoteStats): string {
  const counts = (of: Record<string, number>) =>
    Object.entries(of)
      .map(([name, number]) => `${count(number)} ${name}`)
      .join(", ");
  return columns([
    ["Notes", `${count(total)}, of ${count(bytes)} bytes`],
    ["By type", counts(by_type)],
    ["By state", counts(by_filter)],
    ["In the prompt", `about ${count(prompt.tokens)} of ${count(prompt.budget_tokens)} tokens`],
  ]);
}

interface AddFlags extends JsonOption, Pick<Capture, "type" | "confidence" | "pinned" | "tags" | "supersedes"> {
  description?: string;
  source: string;
  mergeInto?: string;
  expires?: string;
  session?: string;
}

const add = command({ name: "add", description: "Write a note, as the agent would", examples: ADD_EXAMPLES })
  .argument("<agent>")
  .argument("<name>", "a short title, which also names the file")
  .argument("<text>", 'the note, or "-" for standard input')
  .option("--type <type>", "user, feedback, project, decision or reference", "reference")
  .option("--description <line>", "its line in the index (default: the start of the text)")
  .option("--confidence <level>", "high, medium or low", "high")
  .option("--source <source>", "where it comes from", "the agent's owner")
  .option("--tags <tags>", "separated by commas", parseList)
  .option("--pinned", "include it in every prompt")
  .option("--expires <day>", "the last day on which it is true, as YYYY-MM-DD")
  .option("--merge-into <file>", "add the text to that note")
  .option("--supersedes <file>", "the note that this one replaces")
  .option("--session <name>", SESSION)
  .action(async (agent: string, name: string, text: string, options: AddFlags) => {
    const { json: _, description, source, mergeInto, expires, ...fields } = options;
    const written = await textOrStdin(text);
    const body = {
      ...fields,
      name,
      body: written,
      description: description ?? excerpt(written, 100),
      sources: [source],
      merge_into: mergeInto,
      expires_at: expires,
    };
    const reply = await connect().request("POST /v1/agents/{agent}/notes", { params: { agent }, body });
    show(options, reply, ({ path }) => `Saved as ${path}.`);
  });

export const notes = commandGroup({
  name: "notes",
  examples: [...LIST_EXAMPLES, STATS_EXAMPLE, ...ADD_EXAMPLES],
  defaultCommand: list,
  subcommands: [stats, add],
});
