import { stringify } from "yaml";
import { HoldfastError } from "../../contract/errors.ts";
import type { GoalRequest, Plan } from "../../contract/goals.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Candidate } from "../../core/index.ts";
import { splitModel } from "../../models/names.ts";

/** The agents that may be given a goal, among those that its caller can see. */
export function candidatesOf(visible: Candidate[], named: GoalRequest["agents"]): Candidate[] {
  const others = visible.filter(({ name }) => name !== COORDINATOR);
  const refuse = (message: string) => new HoldfastError("invalid_request", message);
  if (named) {
    const unknown = named.find((name) => !others.some((agent) => agent.name === name));
    if (unknown !== undefined) throw refuse(`agents: there is no agent ${unknown} that takes goals.`);
    return others.filter(({ name }) => named.includes(name));
  }
  const active = others.filter(({ paused }) => !paused);
  const described = active.filter(({ description, keywords }) => description !== "" || keywords.length > 0);
  const candidates = described.length > 0 ? described : active;
  if (candidates.length === 0) throw refuse("No agent can take a goal. Push one with a `description`, or resume one.");
  if (candidates.length > LIMITS.goalCandidates)
    throw refuse(`A goal chooses among at most ${LIMITS.goalCandidates} agents. Name them as \`agents\`.`);
  return candidates;
}

export interface Shortcut extends Pick<Plan, "routed_by" | "reason"> {
  agent: string;
}

/** The agent for the whole goal, if it can be chosen without a model. */
export function shortcutOf(input: string, candidates: Candidate[]): Shortcut | undefined {
  const [only] = candidates;
  if (only && candidates.length === 1)
    return { agent: only.name, routed_by: "only_candidate", reason: `${only.name} is the only candidate.` };

  const text = folded(input);
  const [match, otherMatch] = candidates.flatMap(({ name, keywords }) => {
    // Compiling a pattern costs far more than a search, and there may be thousands of keywords.
    const keyword = keywords.find((word) => text.includes(folded(word)) && wholeWord(folded(word)).test(text));
    return keyword === undefined ? [] : [{ name, keyword }];
  });
  if (!match || otherMatch) return undefined;
  const reason = `The goal has "${match.keyword}", a keyword of ${match.name}, and none of another agent.`;
  return { agent: match.name, routed_by: "keyword", reason };
}

const folded = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ");

/** So that "already" is not "read", in any script. */
const wholeWord = (word: string) =>
  new RegExp(`(?<![\\p{L}\\p{N}\\p{M}_])${word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")}(?![\\p{L}\\p{N}\\p{M}_])`, "u");

/**
 * A goal that needs a plan is a run of this agent. In one of the candidates it would spend that agent's budget on the
 * others, and show their answers to every token that may read it. It is an ordinary agent, so its agent.yaml sets the
 * planner's model, the cap on each goal, and where alerts go.
 */
export const COORDINATOR = "goals";

/** The coordinator's agent.yaml, if the owner has not pushed one. It uses a model that a candidate already uses. */
export function defaultCoordinator(candidates: Candidate[]): string {
  const model = candidates.find((agent) => splitModel(agent.model).provider !== "scripted")?.model;
  if (model === undefined) {
    const remedy = `Push an agent named ${COORDINATOR} that has one, or name one agent in \`agents\`.`;
    throw new HoldfastError("invalid_request", `Planning this goal requires a model. ${remedy}`);
  }
  const description = "Plans goals and summarizes their results. Its per_run_usd is the cap on each whole goal.";
  return stringify({ description, model, budget: { per_run_usd: 5 }, tools: [] });
}
