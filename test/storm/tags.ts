/**
 * Every input contains a marker such as `[[job-7.helper2 answer]]`. The tag, `job-7.helper2`, identifies one
 * conversation and starts with the job that pays for it. The plan, `answer`, tells the model what to do. This lets the
 * provider and the tool server attribute work without asking Holdfast.
 */
export const formatTag = (tag, plan) => `[[${tag} ${plan}]]`;

/** Parses the last marker in a text. */
export function parseTag(text) {
  const [, tag, plan] = [...text.matchAll(/\[\[(\S+) (\w+)\]\]/g)].at(-1) ?? [];
  return tag && { tag, plan };
}

export const jobOf = (tag) => tag.split(".")[0];

/** A schedule's input is the same in every slot, so all of its runs are one job. */
export const SCHEDULED = "scheduled";
