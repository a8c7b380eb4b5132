import { createInterface } from "node:readline";
import type { Attachment } from "../contract/attachments.ts";
import { messageOf } from "../contract/errors.ts";
import type { Client } from "../sdk/client/index.ts";
import type { Ask } from "./approval-prompt.ts";
import { readAttachment } from "./attachments.ts";
import { hasCode } from "./command-error.ts";
import { formatCost, plural, tokens } from "./format.ts";
import { readLines } from "./input.ts";
import { showRun } from "./show-run.ts";
import { printErr } from "./terminal.ts";

export const CHAT_HELP = `While the agent is working, type a line to steer it, or press Ctrl-C to stop it.
  /attach FILE   send an image or a PDF with the next message
  /cost          show the session's usage and cost
  /exit          exit (or press Ctrl-D)`;

/** Any other line that starts with a slash, such as a path, is a message. */
const COMMAND = /^\/(attach|cost|help|exit)(?:\s+(.*))?$/;

const isExit = (line: string) => line.trim() === "/exit";

interface Options {
  client: Client;
  agent: string;
  session: string;
  model?: string;
  json?: boolean;
}

/** Chats until the input ends. */
export const chat = (options: Options): Promise<void> => (process.stdin.isTTY ? chatAtTerminal : chatFromPipe)(options);

/** Each line waits for the previous answer and may depend on it, so the first failure ends the chat. */
async function chatFromPipe(options: Options): Promise<void> {
  const conversation = createConversation(options);
  for await (const line of readLines()) {
    if (isExit(line)) return;
    await conversation.handleLine(line);
    if (process.exitCode) return;
  }
}

async function chatAtTerminal(options: Options): Promise<void> {
  const conversation = createConversation(options, ask);
  const waiting: string[] = [];
  let isClosed = false;
  let wake = () => {};

  // The terminal handles echo and line editing, so streamed text and typed text do not redraw each other.
  const lines = createInterface({ input: process.stdin, terminal: false });
  /** While set, the next line answers an approval instead of steering. Called without a line if the input ends. */
  let answer: ((line?: string) => void) | undefined;
  lines.on("line", (line) => (answer ?? onLine)(line));
  lines.on("close", () => {
    isClosed = true;
    answer?.();
    wake();
  });

  function enqueue(line: string): void {
    waiting.push(line);
    wake();
  }

  function onLine(line: string): void {
    const runId = conversation.runId();
    if (runId === undefined || line.trim() === "" || COMMAND.test(line)) enqueue(line);
    else void steer(runId, line);
  }

  async function steer(id: string, input: string): Promise<void> {
    try {
      await options.client.request("POST /v1/runs/{id}/messages", { params: { id }, body: { input } });
    } catch (error) {
      if (hasCode(error, "conflict")) enqueue(input);
      else printErr(`Not sent: ${messageOf(error)}`);
    }
  }

  async function ask(question: string, signal: AbortSignal): Promise<string> {
    process.stderr.write(question);
    const line = await new Promise<string | undefined>((resolve) => {
      answer = (typed) => {
        answer = undefined;
        signal.removeEventListener("abort", withdraw);
        resolve(typed);
      };
      const withdraw = () => answer?.();
      signal.addEventListener("abort", withdraw);
      if (isClosed) withdraw();
    });
    if (line !== undefined) return line;
    process.stderr.write("\n");
    throw new Error("The input has ended.");
  }

  try {
    while (waiting.length > 0 || !isClosed) {
      const line = waiting.shift();
      if (line === undefined) {
        process.stderr.write("> ");
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      } else if (isExit(line)) return;
      else await conversation.handleLine(line).catch((error: unknown) => printErr(messageOf(error)));
      // The user has already seen how the run ended.
      process.exitCode = 0;
    }
  } finally {
    lines.close();
    process.stdin.destroy();
  }
}

function createConversation({ client, agent, session, model, json }: Options, ask?: Ask) {
  let attachments: Attachment[] = [];
  let runId: string | undefined;

  async function send(input: string): Promise<void> {
    const body = { input, session, model, attachments, wait_s: 0 };
    attachments = [];
    await showRun({
      client,
      async start(signal) {
        const started = await client.request("POST /v1/agents/{agent}/runs", { params: { agent }, body, signal });
        runId = started.id;
        return started;
      },
      json,
      stream: true,
      ask,
    }).finally(() => {
      runId = undefined;
    });
  }

  async function handleLine(line: string): Promise<void> {
    const [, name, rest = ""] = COMMAND.exec(line) ?? [];
    if (name === "attach") {
      attachments.push(await readAttachment(rest.trim()));
      printErr(`${plural(attachments.length, "file")} will be sent with the next message.`);
    } else if (name === "cost") {
      const params = { agent, session };
      const used = await client.request("GET /v1/agents/{agent}/sessions/{session}", { params, query: { limit: 1 } });
      printErr([plural(used.run_count, "run"), tokens(used.usage), formatCost(used)].join(" · "));
    } else if (name === "help") printErr(CHAT_HELP);
    else if (line.trim() !== "") await send(line);
  }

  return { handleLine, runId: () => runId };
}
