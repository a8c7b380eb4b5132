import { type Command, Option } from "commander";
import type { ReviewOptions } from "../contract/review.ts";
import { command, parseList, parseNumber } from "./command.ts";

export interface ReviewFlags {
  rubric?: string;
  rubricFile?: string;
  judge?: string;
  maxRevisions?: number;
  requiredTools?: string[];
}

/** A command that starts a run, with the review options added. */
export function reviewedCommand(definition: Parameters<typeof command>[0]): Command {
  const options = [
    new Option("--rubric <text>", "have a judge check the answer against this rubric"),
    new Option("--rubric-file <path>", "read the rubric from an agent file, such as rubrics/report.md"),
    new Option("--judge <model>", "the judge's model, unless the agent names one"),
    new Option("--max-revisions <count>", "how many times the agent may revise its answer").argParser(parseNumber),
    new Option("--required-tools <names>", "tools that must be called successfully, as a,b").argParser(parseList),
  ];
  const result = command(definition);
  for (const option of options) result.addOption(option.helpGroup("Review:"));
  return result;
}

export function toReviewOptions(flags: ReviewFlags): ReviewOptions | undefined {
  const review = {
    rubric: flags.rubric,
    rubric_file: flags.rubricFile,
    model: flags.judge,
    max_revisions: flags.maxRevisions,
    required_tools: flags.requiredTools,
  };
  return Object.values(review).some((value) => value !== undefined) ? review : undefined;
}
