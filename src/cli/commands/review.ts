import type { Command } from "commander";
import type { Verdict } from "../../contract/review.ts";
import type { Run } from "../../contract/runs.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { EXIT_CODES_HELP } from "../follow-run.ts";
import { showRun } from "../show-run.ts";
import { show } from "../terminal.ts";

const showReview = command({
  name: "show",
  description: "Show each verdict on a run",
  examples: ["holdfast review show RUN_ID"],
})
  .argument("<id>", "the run")
  .action(async (id: string, options: JsonOption) => {
    const { review = null } = await connect().request("GET /v1/runs/{id}", { params: { id } });
    show(options, review, () => (review ? describeReview(review) : "This run has not been reviewed."));
  });

/** Each decision starts a run, which is followed to its end. */
const withDecision = (decision: "accept" | "send_back", base: Command) =>
  base.addHelpText("after", EXIT_CODES_HELP).action(async (id: string, comment?: string, options: JsonOption = {}) => {
    const client = connect();
    const body = { decision, comment, wait_s: 0 };
    await showRun({
      client,
      start: (signal) => client.request("POST /v1/runs/{id}/review", { params: { id }, body, signal }),
      json: options.json,
      stream: decision === "send_back",
    });
  });

const accept = command({
  name: "accept",
  description: "Accept an escalated run: its notes are kept and its answer is delivered",
  examples: ["holdfast review accept RUN_ID"],
})
  .argument("<id>", "the escalated run")
  .argument("[comment]", "the reason");

const sendBack = command({
  name: "send-back",
  description: "Send an escalated run back to its agent, and follow the new run",
  examples: ['holdfast review send-back RUN_ID "Use the March figures."'],
})
  .argument("<id>", "the escalated run")
  .argument("<comment>", "what the agent should do");

export const review = commandGroup({
  name: "review",
  examples: ["holdfast runs --status escalated", "holdfast review show RUN_ID", "holdfast review accept RUN_ID"],
  subcommands: [showReview, withDecision("accept", accept), withDecision("send_back", sendBack)],
});

export function describeReview({ verdicts, resolution }: NonNullable<Run["review"]>): string {
  const lines = verdicts.flatMap((verdict, index) => [
    `Answer ${index + 1}: ${verdict.approved ? "approved" : "rejected"}`,
    ...verdictLines(verdict).map((line) => `  ${line}`),
  ]);
  if (resolution) {
    const what = resolution.decision === "accept" ? "Accepted" : "Sent back";
    lines.push(`${what} by ${resolution.by}, as run ${resolution.run_id}`);
  }
  return lines.join("\n");
}

const verdictLines = ({ criteria, gaps }: Verdict) => [
  ...criteria.filter(({ met }) => met).map(({ criterion }) => `✓ ${criterion}`),
  ...gaps.map((gap) => `✗ ${gap}`),
];
