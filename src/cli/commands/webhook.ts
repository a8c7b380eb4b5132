import { InvalidArgumentError } from "commander";
import type { DeliveryDetail, DeliveryFilter, DeliveryReply } from "../../contract/webhooks.ts";
import { command, commandGroup, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { keyValues, time } from "../format.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const EXAMPLES = {
  list: "holdfast webhook list issue-triager",
  send: "holdfast webhook send issue-triager issues opened.json -H 'X-GitHub-Event: issues'",
  deliveries: "holdfast webhook deliveries issue-triager --outcome refused",
  show: "holdfast webhook show issue-triager DELIVERY",
  replay: "holdfast webhook replay issue-triager DELIVERY",
};

const list = command({ name: "list", description: "List an agent's webhooks", examples: [EXAMPLES.list] })
  .argument("<agent>")
  .action(async (agent: string, options: JsonOption) => {
    await showList({
      ...options,
      read: (client, query) => client.request("GET /v1/agents/{agent}/webhooks", { params: { agent }, query }),
      cells: {
        NAME: (hook) => hook.name,
        SCHEME: (hook) => hook.scheme,
        PATH: (hook) => hook.path,
        SECRET: (hook) => hook.secret + (hook.ready ? "" : " (not set, or not valid)"),
      },
      whenEmpty: "No webhooks. Add one under `webhooks` in agent.yaml.",
    });
  });

const send = command({
  name: "send",
  description: "Sign a sample and post it. Prompts for the secret unless HOLDFAST_WEBHOOK_SECRET is set",
  examples: [EXAMPLES.send, "holdfast webhook send billing payments"],
})
  .argument("<agent>")
  .argument("<webhook>")
  .argument("[file]", "a JSON body, or - for standard input (default: a small sample)")
  .option("-H, --header <header>", "a header to add, as 'Name: value'; may be repeated", parseHeader)
  .action(async (agent: string, webhook: string, file: string | undefined, options: JsonOption & HeaderOption) => {
    // Imported lazily, so that other commands start without the signing code.
    const { sendSample } = await import("../send-sample.ts");
    show(options, await sendSample({ agent, webhook, file, headers: options.header }), describeReply);
  });

const deliveries = command({
  name: "deliveries",
  description: "List recent webhook and email deliveries, with why each was refused or ignored",
  examples: [EXAMPLES.deliveries],
})
  .argument("<agent>")
  .option("--source <name>", "filter by webhook or sender")
  .option("--outcome <outcome>", "accepted, duplicate, ignored or refused")
  .addOption(limitOption())
  .action(async (agent: string, options: ListOptions & Pick<DeliveryFilter, "source" | "outcome">) => {
    const { source, outcome } = options;
    await showList({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/agents/{agent}/deliveries", { params: { agent }, query: { ...page, source, outcome } }),
      cells: {
        ID: (delivery) => delivery.id,
        RECEIVED: (delivery) => time(delivery.received_at),
        SOURCE: (delivery) => delivery.source,
        OUTCOME: (delivery) => delivery.outcome,
        "RUN OR REASON": (delivery) => delivery.run_id ?? delivery.reason ?? "",
      },
      whenEmpty: "No deliveries. Try one with `holdfast webhook send`.",
    });
  });

const showOne = command({ name: "show", description: "Show a delivery with its body", examples: [EXAMPLES.show] })
  .argument("<agent>")
  .argument("<delivery>")
  .action(async (agent: string, id: string, options: JsonOption) => {
    const delivery = await connect().request("GET /v1/agents/{agent}/deliveries/{id}", { params: { agent, id } });
    show(options, delivery, describeDelivery);
  });

const replay = command({
  name: "replay",
  description: "Process a delivery again, with the agent's current configuration",
  examples: [EXAMPLES.replay],
})
  .argument("<agent>")
  .argument("<delivery>")
  .action(async (agent: string, id: string, options: JsonOption) => {
    const reply = await connect().request("POST /v1/agents/{agent}/deliveries/{id}/replay", { params: { agent, id } });
    show(options, reply, describeReply);
  });

export const webhook = commandGroup({
  name: "webhook",
  examples: Object.values(EXAMPLES),
  subcommands: [list, send, deliveries, showOne, replay],
});

interface HeaderOption {
  header?: Record<string, string>;
}

function parseHeader(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, value = ""] = /^([\w-]+):([ -~]*)$/.exec(text) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Write it as 'Name: value', in ASCII.");
  return { ...earlier, [name.toLowerCase()]: value.trim() };
}

function describeReply({ run_id, reason }: DeliveryReply): string {
  return run_id === null ? `No run was started. ${reason}` : `Accepted as run ${run_id}`;
}

function describeDelivery({ source, outcome, reason, run_id, received_at, headers, body }: DeliveryDetail): string {
  const about = { Source: source, Received: time(received_at), Outcome: outcome, Reason: reason, Run: run_id };
  return [keyValues({ ...about, ...headers }), body].filter(Boolean).join("\n\n");
}
