import { type Feature, proposalIdOf, stepsOf } from "../../core/index.ts";
import { compileReview, keys } from "./config.ts";
import { closeNotes, stagedNotesOf } from "./notes.ts";
import { acceptWorkflow, reviewMethods } from "./resolve.ts";
import { reviewCheck } from "./round.ts";
import { checkReview } from "./rules.ts";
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
    stagedNotes: (run, signal) => stagedNotesOf(host, run, signal),
    workflows: { accept: acceptWorkflow(host) },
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
