import { isNote } from "../../../config/paths.ts";
import { DreamOptions } from "../../../contract/learning.ts";
import { type AgentHost, AWAIT_CHILDREN, truncateMiddle, type Workflow } from "../../../core/index.ts";
import { type BatchResult, batchBytesFor, readInBatches } from "../batches.ts";
import { bullets, conclude, paragraphs } from "../conclude.ts";
import { changesOf } from "./changes.ts";
import { isJournal, loadItem, Plan, planDream } from "./plan.ts";
import { Answer, ROLE } from "./question.ts";

/** Reads the notes, the journal and recent runs, and proposes changes to the notes. It changes nothing itself. */
export const dream =
  (host: AgentHost): Workflow =>
  async (context, params) => {
    const options = DreamOptions.parse(params);
    const maxBytes = await batchBytesFor(host, options.model);
    const plan = await context.once("plan", Plan, () => planDream(host, options.days, maxBytes));
    const read = await readInBatches(host, context, {
      batches: plan.batches,
      load: (id) => loadItem(host, id, maxBytes),
      shape: Answer,
      role: ROLE,
      trigger: "dream",
      options,
      preamble: (earlier) => preambleOf(host, plan, earlier, maxBytes / 4),
    });
    if (!read) return AWAIT_CHILDREN;

    const { results, error } = read;
    const { changes, refused } = await changesOf(host, results, plan.today);
    const proposed = changes.map(({ summary, sources }) => `${summary} (sources: ${sources.join(", ")})`);
    const report = paragraphs(
      coverageOf(plan, results),
      error && `It stopped at batch ${results.length + 1} of ${plan.batches.length}. ${error.message}`,
      ...results.map(({ answer }) => answer.summary.trim()),
      bullets("Proposed", proposed),
      bullets("Suggested, but left out", refused),
    );
    return conclude(host, context, { kind: "dream", title: `Dream of ${plan.today}`, report, changes, error });
  };

/** The context that a batch needs from the other batches. */
function preambleOf(
  { files }: Pick<AgentHost, "files">,
  { today, batches }: Plan,
  earlier: BatchResult<Answer>[],
  maxChars: number,
): string {
  const answers = earlier.map(({ answer }) => answer);
  const batch = batches[earlier.length] ?? [];
  // Only events can be promoted, so only their batches need to know which notes there are.
  const elsewhere = batch.every(isNote) ? [] : files.notes().filter(({ path }) => !batch.includes(path));
  const known = [...answers.flatMap(({ changes }) => changes.flatMap(({ note }) => note ?? [])), ...elsewhere];
  const otherNotes = known.map(({ name, description }) => `${name}: ${description}`);
  const observed = answers
    .flatMap(({ observations }) => observations)
    .map(({ fact, sources }) => `${fact} (${sources.join(", ")})`);
  const section = (heading: string, lines: string[]) => truncateMiddle(bullets(heading, lines), maxChars);
  return paragraphs(
    `Today is ${today}.`,
    section("Other notes, which exist or have been suggested", otherNotes),
    section("Observed in earlier batches", observed),
  );
}

function coverageOf({ unread }: Plan, results: BatchResult<Answer>[]): string {
  const ids = results.flatMap(({ items }) => items.map(({ id }) => id));
  const [notes, journal] = [ids.filter(isNote).length, ids.filter(isJournal).length];
  const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const read = `Read ${counted(notes, "note")}, ${counted(journal, "journal file")} and ${counted(ids.length - notes - journal, "run")}.`;
  return unread === 0 ? read : `${read} ${unread} more did not fit in this dream.`;
}
