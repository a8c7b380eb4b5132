/**
 * Every input carries a cue, such as `[[job-7.helper2 answer]]`. Its tag, `job-7.helper2`, names one conversation, and
 * begins with the job that pays for it. Its plan, `answer`, tells the model what to do. That is how the provider and
 * the tool server know whose work they see without asking Holdfast.
 */
export const cue = (tag, plan) => `[[${tag} ${plan}]]`;

/** The last cue in a text. */
export function readCue(text) {
  const [, tag, plan] = [...text.matchAll(/\[\[(\S+) (\w+)\]\]/g)].at(-1) ?? [];
  return tag && { tag, plan };
}

export const jobOf = (tag) => tag.split(".")[0];

/** A schedule's input is the same in every slot, so all of its runs are one job. */
export const SCHEDULED = "scheduled";
