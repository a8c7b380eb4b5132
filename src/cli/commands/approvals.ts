import type { Approval, ApprovalStatus, Decision } from "../../contract/approvals.ts";
import { describeApproval } from "../approval-prompt.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { excerpt, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const list = command({
  name: "list",
  description: "List approval requests",
  examples: ["holdfast approvals", "holdfast approvals --status denied"],
})
  .option("--agent <agent>", "filter by agent")
  .option("--status <status>", "pending, approved, denied, expired or void", "pending")
  .addOption(limitOption())
  .action(async (options: ListOptions & { agent?: string; status: ApprovalStatus }) => {
    const { agent, status } = options;
    await showList<Approval>({
      ...options,
      read: (client, page) => client.request("GET /v1/approvals", { query: { agent, status, ...page } }),
      cells: {
        ID: ({ id }) => id,
        TOOL: ({ tool }) => tool,
        RISK: ({ risk }) => risk,
        EXPIRES: ({ expires_at }) => time(expires_at),
        INPUT: ({ input }) => excerpt(JSON.stringify(input)),
      },
      whenEmpty: `No ${status} approvals.`,
    });
  });

const read = command({
  name: "show",
  description: "Show an approval with its complete input",
  examples: ["holdfast approvals show ID"],
})
  .argument("<id>")
  .action(async (id: string, options: JsonOption) => {
    show(options, await connect().request("GET /v1/approvals/{id}", { params: { id } }), describeApproval);
  });

const approve = command({
  name: "approve",
  description: "Approve a tool call",
  examples: ["holdfast approvals approve ID --always"],
})
  .argument("<id>")
  .option("--reason <text>", "for the audit log")
  .option("--always", "also stop asking about this tool in this session")
  .action((id: string, { json, ...more }: JsonOption & Pick<Decision, "reason" | "always">) =>
    decide(id, { decision: "approve", ...more }, { json }),
  );

const deny = command({
  name: "deny",
  description: "Deny a tool call",
  examples: ['holdfast approvals deny ID --reason "Too expensive"'],
})
  .argument("<id>")
  .option("--reason <text>", "shown to the model")
  .action((id: string, { json, reason }: JsonOption & Pick<Decision, "reason">) =>
    decide(id, { decision: "deny", reason }, { json }),
  );

const answer = command({
  name: "answer",
  description: "Answer an agent's question",
  examples: ['holdfast approvals answer ID "The blue one"'],
})
  .argument("<id>")
  .argument("<answer>")
  .action((id: string, text: string, options: JsonOption) =>
    decide(id, { decision: "approve", answer: text }, options),
  );

async function decide(id: string, body: Decision, options: JsonOption): Promise<void> {
  const approval = await connect().request("POST /v1/approvals/{id}", { params: { id }, body });
  const once = body.always && !approval.may_always ? `, but only this once: ${approval.why}` : "";
  show(options, approval, ({ status, tool, agent }) => `${agent}'s call to ${tool} is ${status}${once}.`);
}

export const approvals = commandGroup({
  name: "approvals",
  examples: [
    "holdfast approvals",
    "holdfast approvals approve ID",
    'holdfast approvals deny ID --reason "Too expensive"',
  ],
  defaultCommand: list,
  subcommands: [read, approve, deny, answer],
});
