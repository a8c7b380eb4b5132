import { type Feature, proposalIdOf, stepsOf } from "../../core/index.ts";
import { reviewCheck } from "./check.ts";
import { compileReview, keys } from "./config.ts";
import { reviewMethods } from "./methods.ts";
import { closeNotes, heldNotesOf } from "./notes.ts";
import { acceptance } from "./resolve.ts";
import { checkReview } from "./validate.ts";
import { reviewOf, verdictOf } from "./view.ts";

export const review: Feature = {
  keys,
  compile: compileReview,
  routes: () => import("./routes.ts"),
  methods: [reviewMethods],
  attach: (host) => ({
    validateTask(task) {
      if (task.kind === "conversation" && task.review) checkReview(host, task);
    },
    answerCheck: reviewCheck(host),
    heldNotes: (run, signal) => heldNotesOf(host, run, signal),
    workflows: { accept: acceptance(host) },
    onEnded: (run) => closeNotes(host, run),
    view: reviewOf,
    eventOf: (step) =>
      step.kind === "review.ended" ? { id: step.seq, event: step.kind, data: verdictOf(step) } : undefined,
    followUpsOf: ({ steps }) => stepsOf(steps, "review.resolved").map(({ run }) => run),
    eraseRuns(ids) {
      for (const id of ids) host.proposals.eraseUnapplied(proposalIdOf(id));
    },
  }),
};

export { evidenceOf } from "./evidence.ts";
export { askJudge } from "./judge.ts";
