import { InvalidArgumentError } from "commander";
import type { RemoteCall, RemoteMessage, RemoteReply } from "../../contract/remote.ts";
import { command, commandGroup, type JsonOption, parseNumber } from "../command.ts";
import { connect } from "../connect.ts";
import { excerpt, time } from "../format.ts";
import { textOrStdin } from "../input.ts";
import { type ListOptions, limitOption, showList } from "../list.ts";
import { show } from "../terminal.ts";

const CALL_EXAMPLE = `holdfast remote reply ID --call 'read_file {"path": "workspace/plan.md"}'`;

type Calls = NonNullable<RemoteReply["tool_calls"]>;

const list = command({
  name: "list",
  description: "List an agent's model calls that are waiting for a reply",
  examples: ["holdfast remote triage", "holdfast remote triage --wait 60 --json"],
})
  .argument("<agent>")
  .option("--wait <seconds>", "if there is none, wait this long for one", parseNumber)
  .addOption(limitOption())
  .action(async (agent: string, options: ListOptions & { wait?: number }) => {
    await showList<RemoteCall>({
      ...options,
      read: (client, page) =>
        client.request("GET /v1/agents/{agent}/remote-calls", {
          params: { agent },
          query: { ...page, wait_s: page.cursor ? 0 : options.wait },
        }),
      cells: {
        ID: ({ id }) => id,
        MODEL: ({ request }) => request.model,
        ASKED: ({ created_at }) => time(created_at),
        "LAST MESSAGE": ({ request }) => excerpt(request.messages.at(-1)?.text ?? ""),
      },
      whenEmpty: `${agent} has no calls waiting for a reply.`,
    });
  });

const read = command({
  name: "show",
  description: "Show the full request to the model",
  examples: ["holdfast remote show ID"],
})
  .argument("<id>")
  .action(async (id: string, options: JsonOption) => {
    show(options, await connect().request("GET /v1/remote-calls/{id}", { params: { id } }), describe);
  });

const reply = command({
  name: "reply",
  description: "Reply as the model, with text, tool calls or both",
  examples: ['holdfast remote reply ID "It is raining."', CALL_EXAMPLE],
})
  .argument("<id>")
  .argument("[text]", "or - to read it from standard input")
  .option("--call <call>", "a tool's name, then its input as JSON; may be repeated", parseCall)
  .option("--error <message>", "fail the call instead, as a provider would")
  .action(async (id: string, text: string | undefined, options: JsonOption & { call?: Calls; error?: string }) => {
    const client = connect();
    const body = {
      text: text && (await textOrStdin(text)),
      tool_calls: options.call,
      error: options.error === undefined ? undefined : { message: options.error },
    };
    const answered = await client.request("POST /v1/remote-calls/{id}", { params: { id }, body });
    show(options, answered, ({ run_id }) => `Run ${run_id} is continuing.`);
  });

export const remote = commandGroup({
  name: "remote",
  examples: ["holdfast remote triage", "holdfast remote show ID", 'holdfast remote reply ID "Hello."', CALL_EXAMPLE],
  defaultCommand: list,
  subcommands: [read, reply],
});

function parseCall(text: string, earlier: Calls = []): Calls {
  const [, name = "", json] = /^\s*([\w-]*)\s*(.*)$/s.exec(text) ?? [];
  try {
    return [...earlier, { name, input: JSON.parse(json || "{}") }];
  } catch {
    throw new InvalidArgumentError(`The input is not JSON. Example: ${CALL_EXAMPLE}`);
  }
}

function describe({ id, status, request }: RemoteCall): string {
  const tools = request.tools.map(
    (tool) => `${tool.name}: ${tool.description}\n  ${JSON.stringify(tool.input_schema)}`,
  );
  return [
    `${id} is ${status}.`,
    `[system]\n${request.system}`,
    `[tools]\n${tools.join("\n") || "None."}`,
    ...request.messages.map(describeMessage),
  ].join("\n\n");
}

function describeMessage(message: RemoteMessage): string {
  const calls = message.role === "assistant" ? message.tool_calls : [];
  const attachments = (message.role === "user" && message.attachments) || [];
  return [
    `[${message.role}]`,
    ...attachments.map(({ media_type }) => `(${media_type}; --json has its bytes)`),
    ...(message.text ? [message.text] : []),
    ...calls.map(({ name, input }) => `${name} ${JSON.stringify(input)}`),
  ].join("\n");
}
