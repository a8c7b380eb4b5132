import { randomUUID } from "node:crypto";
import { CHAT_HELP, chat as converse } from "../chat.ts";
import { command, type JsonOption } from "../command.ts";
import { connect } from "../connect.ts";
import { printErr } from "../terminal.ts";

export const chat = command({
  name: "chat",
  description: "Chat with an agent; with --json, each run is printed as it ends",
  examples: ["holdfast chat hello", "holdfast chat triage --session monday", "holdfast chat triage < questions.txt"],
})
  .argument("<agent>")
  .option("-s, --session <name>", "continue this session (default: start a new one)")
  .option("--model <model>", "use this model instead of the session's or the agent's")
  .addHelpText("after", `\n${CHAT_HELP}`)
  .action(async (agent: string, options: JsonOption & { session?: string; model?: string }) => {
    const { session = `chat-${new Date().toISOString().slice(0, 10)}-${randomUUID().slice(0, 6)}` } = options;
    printErr(`Session ${session} with ${agent}.${process.stdin.isTTY ? " /help lists the commands." : ""}`);
    await converse({ ...options, client: connect(), agent, session });
  });
