import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { convertV4MiniflareOptions, Log, LogLevel, Miniflare, type V4WorkerOptions } from "miniflare";
import { CommandError, hasCode } from "../command-error.ts";
import { printErr } from "../terminal.ts";
import { GATEWAY, gateway } from "./gateway.ts";
import { preventOrphans } from "./orphans.ts";

export interface Workerd {
  url: string;
  miniflare: Miniflare;
}

interface WorkerdOptions {
  /** The first one gets the requests. */
  workers: V4WorkerOptions[];
  state: string;
  /** Zero takes any free port. */
  port: number;
  inspectorPort?: number;
  quiet?: boolean;
  log?: (line: string) => void;
}

/** workerd spreads a logged object over many lines, which would part an entry from its `run_id` in a search. */
const onOneLine = (message: string) => (message.startsWith("{\n") ? message.replace(/\n\s*/g, " ") : message);

/** workerd on loopback, with nothing that calls out by itself. */
export async function startWorkerd(options: WorkerdOptions): Promise<Workerd> {
  const { workers, state, port, inspectorPort, quiet, log = printErr } = options;
  preventOrphans();
  const front = gateway({ worker: workers[0]?.name ?? "", port, miniflare: () => miniflare });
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
