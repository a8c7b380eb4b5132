import { InvalidArgumentError, Option } from "commander";
import type {
  Proposal,
  ProposalOutcome,
  ProposalStatus,
  ProposalSummary,
  ProposedChange,
} from "../../contract/proposals.ts";
import { command, commandGroup, type JsonOption, parseList } from "../command.ts";
import { connect } from "../connect.ts";
import { excerpt, plural, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

interface SelectionOptions extends JsonOption {
  only?: number[];
  skipConflicts?: boolean;
}

const onlyOption = () =>
  new Option("--only <numbers>", "only these changes, as 1,3").argParser((text, earlier: number[] = []) => {
    const numbers = parseList(text);
    if (numbers.length > 0 && numbers.every((number) => /^[1-9]\d*$/.test(number)))
      return [...earlier, ...numbers.map(Number)];
    throw new InvalidArgumentError("Expected the numbers that `holdfast proposals show` prints, such as 1,3.");
  });

const list = command({
  name: "list",
  description: "List an agent's proposals",
  examples: ["holdfast proposals triage", "holdfast proposals triage --status pending"],
})
  .argument("<agent>")
  .option("--status <status>", "held, pending, applied, undone or discarded")
  .addOption(limitOption())
  .action(async (agent: string, { status, ...options }: ListOptions & { status?: ProposalStatus }) => {
    await showList<ProposalSummary>({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/agents/{agent}/proposals", { params: { agent }, query: { status, ...page } }),
      cells: {
        ID: ({ id }) => id,
        STATUS: ({ status }) => status,
        CHANGES: ({ change_count }) => String(change_count),
        CREATED: ({ created_at }) => time(created_at),
        TITLE: ({ title }) => excerpt(title),
      },
      whenEmpty: `${agent} has no ${status ? `${status} ` : ""}proposals.`,
    });
  });

const read = command({
  name: "show",
  description: "Show a proposal's report and diff",
  examples: ["holdfast proposals show ID"],
})
  .argument("<id>")
  .action(async (id: string, options: JsonOption) => {
    show(options, await connect().request("GET /v1/proposals/{id}", { params: { id } }), describeProposal);
  });

const commitCommand = (name: "apply" | "undo", description: string, verb: string) =>
  command({
    name,
    description,
    examples: [`holdfast proposals ${name} ID`, `holdfast proposals ${name} ID --only 1,3`],
  })
    .argument("<id>")
    .addOption(onlyOption())
    .option("--skip-conflicts", "skip changes whose files have been modified since")
    .action(async (id: string, options: SelectionOptions) => {
      const body = { changes: options.only, skip_conflicts: options.skipConflicts };
      const outcome = await connect().request(`POST /v1/proposals/{id}/${name}`, { params: { id }, body });
      show(options, outcome, () => describeOutcome(outcome, verb));
    });

const discard = command({
  name: "discard",
  description: "Discard the changes that have not been applied",
  examples: ["holdfast proposals discard ID", "holdfast proposals discard ID --only 2"],
})
  .argument("<id>")
  .addOption(onlyOption())
  .action(async (id: string, options: SelectionOptions) => {
    const body = { changes: options.only };
    const rest = await connect().request("POST /v1/proposals/{id}/discard", { params: { id }, body });
    show(options, rest, ({ status }) => (status === "discarded" ? "Discarded." : `Discarded. The rest is ${status}.`));
  });

function describeProposal({ title, status, author, created_at, report, changes }: Proposal): string {
  const heading = `${title}\n${status}, by ${author} at ${time(created_at)}`;
  return [heading, report.trim(), ...changes.map(describeChange)].filter(Boolean).join("\n\n");
}

function describeChange({ number, status, summary, sources, files }: ProposedChange): string {
  return [
    `[${number}] ${summary} (${status})`,
    ...(sources.length > 0 ? [`Sources: ${sources.join(", ")}`] : []),
    ...files.filter(({ conflict }) => conflict).map(({ path }) => `Conflict: ${path} has changed since.`),
    ...files.map(({ path, action, diff }) => diff?.trimEnd() ?? `${action} ${path}`),
  ].join("\n");
}

function describeOutcome({ commit, changes, skipped }: ProposalOutcome, verb: string): string {
  return [
    `${verb} ${plural(changes.length, "change")} in commit ${commit.id}.`,
    ...commit.changed.map((path) => `  ${path}`),
    ...(skipped.length > 0 ? [`Skipped because of a conflict: ${skipped.join(", ")}.`] : []),
    ...commit.diagnostics.map(({ severity, path, message }) => `${severity}: ${path}: ${message}`),
  ].join("\n");
}

export const proposals = commandGroup({
  name: "proposals",
  examples: ["holdfast proposals triage", "holdfast proposals show ID", "holdfast proposals apply ID --only 1,3"],
  defaultCommand: list,
  subcommands: [
    read,
    commitCommand("apply", "Commit a proposal's changes", "Applied"),
    commitCommand("undo", "Revert a proposal's applied changes", "Undid"),
    discard,
  ],
});
