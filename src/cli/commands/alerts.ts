import { InvalidArgumentError } from "commander";
import type { Alert, AlertFilter } from "../../contract/alerts.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { CommandError } from "../command-error.ts";
import { connect } from "../connect.ts";
import { count, table, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const LIST_EXAMPLES = ["holdfast alerts --open", "holdfast alerts --agent triage --type budget.exceeded"];
const ACK_EXAMPLE = "holdfast alerts ack ALERT_ID";
const SNOOZE_EXAMPLE = "holdfast alerts snooze ALERT_ID --for 8h";
const TEST_EXAMPLE = "holdfast alerts test triage";

const SECONDS_PER_UNIT: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400 };

function parseDuration(text: string): number {
  const [, amount, unit = ""] = /^(\d+) ?([smhd])$/.exec(text === "0" ? "0s" : text.toLowerCase()) ?? [];
  const seconds = SECONDS_PER_UNIT[unit];
  if (seconds === undefined) throw new InvalidArgumentError("Use a duration like 30m, 8h or 2d, or 0 to end a snooze.");
  return Number(amount) * seconds;
}

function stateOf({ needs_attention, snoozed_until }: Alert): string {
  if (needs_attention) return "open";
  return snoozed_until === null ? "acknowledged" : "snoozed";
}

function deliveryOf({ deliveries }: Alert): string {
  const unsent = deliveries.filter(({ status }) => status !== "delivered");
  if (unsent.length > 0) return unsent.map(({ status, destination }) => `${status}: ${destination}`).join(", ");
  return deliveries.length > 0 ? "delivered" : "no destination";
}

const list = command({ name: "list", description: "List alerts, newest first", examples: LIST_EXAMPLES })
  .option("--agent <agent>", "filter by agent")
  .option("--type <type>", "filter by type, such as budget.warning")
  .option("--open", "only alerts that need attention")
  .addOption(limitOption())
  .action(async (options: ListOptions & Pick<AlertFilter, "agent" | "type"> & { open?: true }) => {
    const { agent, type, open } = options;
    await showList({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/alerts", { query: { agent, type, needs_attention: open && "true", ...page } }),
      cells: {
        ID: (alert) => alert.id,
        TIME: (alert) => time(alert.created_at),
        TYPE: (alert) => alert.type,
        AGENT: (alert) => alert.agent ?? "(fleet)",
        COUNT: (alert) => count(alert.count),
        STATE: stateOf,
        SENT: deliveryOf,
        MESSAGE: (alert) => alert.message,
      },
      whenEmpty: open ? "No alert needs attention." : "No alerts.",
    });
  });

const ack = command({
  name: "ack",
  description: "Acknowledge an alert, until its problem happens again",
  examples: [ACK_EXAMPLE],
})
  .argument("<id>", "the id from `holdfast alerts`")
  .action(async (id: string, options: JsonOption) => {
    const alert = await connect().request("POST /v1/alerts/{id}/acknowledge", { params: { id } });
    show(options, alert, () => `Acknowledged ${id}.`);
  });

const snooze = command({
  name: "snooze",
  description: "Silence an alert and its repeats for a time",
  examples: [SNOOZE_EXAMPLE],
})
  .argument("<id>", "the id from `holdfast alerts`")
  .requiredOption("--for <time>", "such as 30m, 8h or 2d; 0 ends a snooze", parseDuration)
  .action(async (id: string, options: JsonOption & { for: number }) => {
    const alert = await connect().request("POST /v1/alerts/{id}/snooze", {
      params: { id },
      body: { duration_s: options.for },
    });
    show(options, alert, ({ snoozed_until }) =>
      snoozed_until ? `Snoozed ${id} until ${time(snoozed_until)}.` : `${id} is not snoozed.`,
    );
  });

const test = command({
  name: "test",
  description: "Send a test message to each destination, and show its response",
  examples: ["holdfast alerts test", TEST_EXAMPLE],
})
  .argument("[agent]", "also test this agent's destinations")
  .action(async (agent: string | undefined, options: JsonOption) => {
    const report = await connect().request("POST /v1/alerts/test", { body: { agent } });
    if (report.items.length === 0)
      throw new CommandError("No alert destinations are configured. Add `alerts` to an agent.yaml or to the settings.");
    show(options, report, ({ items }) =>
      table(items, {
        SOURCE: (item) => item.source,
        DESTINATION: (item) => item.destination,
        FORMAT: (item) => item.format,
        RESULT: (item) => (item.ok ? "ok" : "failed"),
        ANSWER: (item) => item.answer,
      }),
    );
    if (report.items.some(({ ok }) => !ok)) process.exitCode = 1;
  });

export const alerts = commandGroup({
  name: "alerts",
  examples: [...LIST_EXAMPLES, ACK_EXAMPLE, SNOOZE_EXAMPLE, TEST_EXAMPLE],
  defaultCommand: list,
  subcommands: [ack, snooze, test],
});
