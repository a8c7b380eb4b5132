import { isNote } from "../../../config/paths.ts";
import { DreamOptions } from "../../../contract/learning.ts";
import type { Runtime } from "../../../core/runs/runtime.ts";
import { truncateMiddle } from "../../../core/runs/workflows/quoted-input.ts";
import { AWAIT_CHILDREN, type Workflow } from "../../../core/runs/workflows/workflow.ts";
import { batchBytesFor, type Reading, readInBatches } from "../batches.ts";
import { bullets, conclude, paragraphs } from "../conclude.ts";
import { changesOf } from "./changes.ts";
import { isJournal, loadItem, Plan, planDream } from "./plan.ts";
import { Answer, ROLE } from "./question.ts";

/** Reads the notes, the journal and recent runs, and proposes changes to the notes. It changes nothing itself. */
export const dream =
  (runtime: Runtime): Workflow =>
  async (context, params) => {
    const options = DreamOptions.parse(params);
    const maxBytes = await batchBytesFor(runtime, options.model);
    const plan = await context.once("plan", Plan, () => planDream(runtime, options.days, maxBytes));
    const read = await readInBatches(runtime, context, {
      batches: plan.batches,
      load: (id) => loadItem(runtime, id, maxBytes),
      shape: Answer,
      role: ROLE,
      trigger: "dream",
      options,
      preface: (earlier) => prefaceOf(runtime, plan, earlier, maxBytes / 4),
    });
    if (!read) return AWAIT_CHILDREN;

    const { readings, error } = read;
    const { changes, refused } = await changesOf(runtime, readings, plan.today);
    const report = paragraphs(
      coverageOf(plan, readings),
      error && `It stopped at batch ${readings.length + 1} of ${plan.batches.length}. ${error.message}`,
      ...readings.map(({ answer }) => answer.summary.trim()),
      bullets(
        "Proposed",
        changes.map(({ summary, sources }) => `${summary} (sources: ${sources.join(", ")})`),
      ),
      bullets("Suggested, but left out", refused),
    );
    return conclude(runtime, context, { kind: "dream", title: `Dream of ${plan.today}`, report, changes, error });
  };

/** What a batch needs to know of the others. */
function prefaceOf({ files }: Runtime, { today, batches }: Plan, earlier: Reading<Answer>[], maxChars: number): string {
  const answers = earlier.map(({ answer }) => answer);
  const batch = batches[earlier.length] ?? [];
  // Only events can be promoted, so only their batches need to know which notes there are.
  const elsewhere = batch.every(isNote) ? [] : files.notes().filter(({ path }) => !batch.includes(path));
  const known = [...answers.flatMap(({ changes }) => changes.flatMap(({ note }) => note ?? [])), ...elsewhere];
  const observed = answers.flatMap(({ observations }) => observations);
  return paragraphs(
    `Today is ${today}.`,
    truncateMiddle(
      bullets(
        "Other notes, which exist or have been suggested",
        known.map(({ name, description }) => `${name}: ${description}`),
      ),
      maxChars,
    ),
    truncateMiddle(
      bullets(
        "Observed in earlier batches",
        observed.map(({ fact, sources }) => `${fact} (${sources.join(", ")})`),
      ),
      maxChars,
    ),
  );
}

function coverageOf({ unread }: Plan, readings: Reading<Answer>[]): string {
  const ids = readings.flatMap(({ items }) => items.map(({ id }) => id));
  const [notes, journal] = [ids.filter(isNote).length, ids.filter(isJournal).length];
  const some = (count: number, noun: string) => `${count} ${noun}${count === 1 ? "" : "s"}`;
  const read = `Read ${some(notes, "note")}, ${some(journal, "journal file")} and ${some(ids.length - notes - journal, "run")}.`;
  return unread === 0 ? read : `${read} ${unread} more did not fit in this dream.`;
}
