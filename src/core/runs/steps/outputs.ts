import { changedText, hookKey, standingOf } from "../loop/hook-state.ts";
import { askedForTools, textOf } from "./queries.ts";
import { type Logged, lastOf, stepsOf } from "./steps.ts";

// A step is never edited. Where a hook has changed or refused a text, these give what now stands in its place.

/** A tool's output, as the model hears it. */
export function heardOutput(steps: readonly Logged[], { ref, output }: Logged<"tool.ended">): string {
  const key = hookKey("after_tool", ref);
  const standing = standingOf(steps, key);
  if (!standing || standing.kind === "passed") return changedText(steps, key, "output") ?? output;
  return `denied: The call ran, but its output is withheld${standing.kind === "refused" ? `: ${standing.why}` : "."}`;
}

/** The text of the last model turn; null if there is none, or a hook has not let it through. */
export function answerOf(steps: readonly Logged[]): string | null {
  const turn = lastOf(steps, "model.ended");
  if (!turn) return null;
  const keys = [hookKey("run_end", turn.seq), hookKey("after_model", turn.seq)];
  if (keys.some((key) => (standingOf(steps, key)?.kind ?? "passed") !== "passed")) return null;
  return changedText(steps, hookKey("run_end", turn.seq), "output") ?? saidInFull(steps);
}

/** The text of the last model turn, after that of the cut-off turns which it continues. */
export function saidInFull(steps: readonly Logged[]): string {
  const turns = stepsOf(steps, "model.ended");
  const isContinued = (turn: Logged<"model.ended">) => turn.stop === "truncated" && !askedForTools(turn);
  return turns
    .slice(turns.slice(0, -1).findLastIndex((turn) => !isContinued(turn)) + 1)
    .map((turn) => changedText(steps, hookKey("after_model", turn.seq), "output") ?? textOf(turn.parts))
    .join("");
}
