import { messageOf } from "../../contract/errors.ts";
import type {
  CallResult,
  FromRunner,
  OfferedTool,
  RUNNER_PROTOCOL,
  RunnerCall,
  Ticket,
  ToRunner,
} from "../../contract/runners.ts";

const PROTOCOL: typeof RUNNER_PROTOCOL = "holdfast.runner.v1";
/** Keeps a message under 1 MiB even if JSON escapes every character. */
const CHARS_PER_MESSAGE = 128 * 1024;
const MAX_MISSED_HEARTBEATS = 3;
const TRUNCATION_NOTICE = "\n[The output is too long, and was truncated here.]";

export interface LocalCall extends RunnerCall {
  /** Aborted when the run is cancelled or the connection is lost. */
  signal: AbortSignal;
}

export interface LocalTool extends OfferedTool {
  /** Must validate its own input. If it throws, the call's status is `unknown`. */
  run(call: LocalCall): Promise<CallResult>;
}

interface ConnectionOptions {
  address: string;
  ticket: Ticket;
  tools: LocalTool[];
  signal: AbortSignal;
  onOpen(): void;
}

/** Serves calls over one WebSocket. When it closes, aborts the calls in progress and resolves with the reason. */
export function serveConnection({ address, ticket, tools, signal, onOpen }: ConnectionOptions): Promise<string> {
  signal.throwIfAborted();
  const socket = new WebSocket(address, [PROTOCOL, `ticket.${ticket.ticket}`]);
  const calls = new Map<string, AbortController>();
  // Node 20 has no Promise.withResolvers.
  let end = (_reason: string) => {};
  const ended = new Promise<string>((resolve) => {
    end = resolve;
  });
  const send = (message: FromRunner) => socket.send(JSON.stringify(message));

  async function handleCall(call: RunnerCall): Promise<void> {
    const { id } = call;
    const controller = new AbortController();
    calls.set(id, controller);
    const { status, output } = await runTool(tools, { ...call, signal: controller.signal });
    calls.delete(id);
    if (controller.signal.aborted) return;

    const limit = ticket.max_output_chars;
    const text = output.length > limit ? output.slice(0, limit - TRUNCATION_NOTICE.length) + TRUNCATION_NOTICE : output;
    // JSON escapes lone surrogates, so splitting a pair is safe.
    for (let start = 0; start < text.length; start += CHARS_PER_MESSAGE) {
      send({ type: "output", id, text: text.slice(start, start + CHARS_PER_MESSAGE) });
    }
    send({ type: "end", id, status });
  }

  let missedHeartbeats = 0;
  const heartbeat = setInterval(() => {
    if (++missedHeartbeats > MAX_MISSED_HEARTBEATS) end("Holdfast has stopped responding.");
    else if (socket.readyState === WebSocket.OPEN) socket.send("ping");
  }, ticket.heartbeat_s * 1000);

  socket.onopen = onOpen;
  socket.onerror = () => end("The connection failed.");
  socket.onclose = () => end("The connection was lost.");
  socket.onmessage = ({ data }) => {
    missedHeartbeats = 0;
    if (data === "pong") return;
    // Like responses, messages are not validated. Types added by a later version are ignored.
    const message: ToRunner = JSON.parse(data);
    if (message.type === "call") void handleCall(message);
    else if (message.type === "cancel") calls.get(message.id)?.abort();
    else if (message.type === "drop") end(`Holdfast dropped the runner: ${message.reason}.`);
  };
  const stop = () => end("The runner was stopped.");
  signal.addEventListener("abort", stop);

  return ended.finally(() => {
    signal.removeEventListener("abort", stop);
    clearInterval(heartbeat);
    socket.onmessage = null;
    socket.close();
    for (const controller of calls.values()) controller.abort();
  });
}

async function runTool(tools: LocalTool[], call: LocalCall): Promise<CallResult> {
  const tool = tools.find(({ name }) => name === call.tool);
  if (!tool) return { status: "error", output: `This runner has no tool ${JSON.stringify(call.tool)}.` };
  try {
    return await tool.run(call);
  } catch (error) {
    return { status: "unknown", output: messageOf(error) };
  }
}
