import { buildRequest, type SecretValues } from "../../core/index.ts";
import type { McpServerSpec } from "./config.ts";
import type { Connection } from "./connection.ts";

/** For the handshake, and for the list of tools. A run's start waits for these. */
const MAX_HANDSHAKE_S = 10;

export class TooSlow extends Error {}

/** Opens a session, and does `then` in it under the same deadline. The session is closed if either fails. */
export async function connect<Result>(
  { url, headers, timeout_s }: McpServerSpec,
  { secrets, fetch }: { secrets: SecretValues; fetch: typeof globalThis.fetch },
  then: (connection: Connection, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const address = buildRequest({ method: "GET", url, headers }, {}, secrets);
  const { Connection } = await import("./connection.ts");
  const connection = new Connection(address, fetch);

  const seconds = Math.min(timeout_s, MAX_HANDSHAKE_S);
  const deadline = new AbortController();
  const { promise: late, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(() => reject(new TooSlow(`It did not answer within ${seconds} s.`)), seconds * 1000);
  try {
    return await Promise.race([late, connection.open(deadline.signal).then(() => then(connection, deadline.signal))]);
  } catch (error) {
    deadline.abort();
    void connection.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
