import { ChildProcess, spawn } from "node:child_process";
import { subscribe } from "node:diagnostics_channel";
import { basename, join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { convertV4MiniflareOptions, Log, LogLevel, Miniflare, type V4WorkerOptions } from "miniflare";
import { CommandError, hasCode } from "../command-error.ts";
import { printErr } from "../terminal.ts";
import { GATEWAY, gateway } from "./gateway.ts";

export interface Workerd {
  url: string;
  miniflare: Miniflare;
}

export interface WorkerdOptions {
  /** The folder that holds all data. */
  state: string;
  /** Zero, the default, takes any free port. */
  port?: number;
  /** Opens the DevTools protocol on this loopback port. Zero takes any free port. */
  inspectorPort?: number;
  /** Shows only the Worker's errors. */
  quiet?: boolean;
  /** Receives the Worker's log, in place of standard error. */
  log?: (line: string) => void;
}

/** workerd prints a logged object on many lines, which would separate an entry from its `run_id` in a search. */
const onOneLine = (message: string) => (message.startsWith("{\n") ? message.replace(/\n\s*/g, " ") : message);

/** Starts workerd on loopback, with no outbound requests of its own. The first Worker receives the requests. */
export async function startWorkerd(workers: V4WorkerOptions[], options: WorkerdOptions): Promise<Workerd> {
  const { state, port = 0, inspectorPort, quiet, log = printErr } = options;
  preventOrphans();
  const front = gateway(workers[0]?.name ?? "", port, () => miniflare);
  const miniflare: Miniflare = new Miniflare(
    convertV4MiniflareOptions({
      workers: [...workers, front],
      host: "127.0.0.1",
      port: 0,
      inspectorPort,
      resourcePersistencePath: state,
      // Where mail that would have been sent is written.
      resourceTmpPath: join(state, "tmp"),
      cf: false,
      telemetry: { enabled: false },
      unsafeTriggerHandlers: true,
      logRequests: false,
      log: new Log(LogLevel.WARN),
      handleStructuredLogs: ({ level, message }) => {
        if (!quiet || level === "error") log(onOneLine(stripVTControlCharacters(message)));
      },
    }),
  );

  try {
    return { url: (await miniflare.unsafeGetDirectURL(GATEWAY)).origin, miniflare };
  } catch (error) {
    // After a failed start, disposing cleans up and then throws the same error.
    await miniflare.dispose().catch(() => {});
    if (hasCode(error, "ERR_ADDRESS_IN_USE")) {
      throw new CommandError(`Port ${port} is in use. Stop what is listening there, or choose another with --port.`);
    }
    throw error;
  }
}

let isWatching = false;

/**
 * Makes each workerd exit with this process, even on `kill -9`. An orphan would keep the port and continue writing to
 * the state. Miniflare does not expose the process id, so this watches for the spawn.
 */
function preventOrphans(): void {
  // Windows ends a process's children by itself.
  if (isWatching || process.platform === "win32") return;
  isWatching = true;
  subscribe("child_process", watch);
}

function watch(message: unknown): void {
  const child = message instanceof Object && "process" in message ? message.process : undefined;
  if (!(child instanceof ChildProcess)) return;

  child.once("spawn", () => {
    if (basename(child.spawnfile) !== "workerd") return;
    // `read` returns when the kernel closes our end of the pipe.
    const guard = spawn("/bin/sh", ["-c", `read _; kill -9 ${child.pid}`], { stdio: ["pipe", "ignore", "ignore"] });
    child.once("exit", () => guard.kill("SIGKILL"));
  });
}
