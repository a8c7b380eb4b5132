import type { AlertFilter } from "../../contract/alerts.ts";
import { command } from "../command.ts";
import { connect } from "../connect.ts";
import { time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";

export const alerts = command({
  name: "alerts",
  description: "List alerts, newest first",
  examples: ["holdfast alerts", "holdfast alerts --agent triage --type budget.exceeded"],
})
  .option("--agent <agent>", "only this agent's")
  .option("--type <type>", "only this type, such as budget.warning")
  .addOption(limitOption())
  .action(async (options: ListOptions & Pick<AlertFilter, "agent" | "type">) => {
    const client = connect();
    const { agent, type } = options;
    await showList({
      ...options,
      read: (page) => client.request("GET /v1/alerts", { query: { agent, type, ...page } }),
      cells: {
        TIME: (alert) => time(alert.created_at),
        TYPE: (alert) => alert.type,
        AGENT: (alert) => alert.agent ?? "(fleet)",
        MESSAGE: (alert) => alert.message,
      },
      whenEmpty: "No alerts.",
    });
  });
