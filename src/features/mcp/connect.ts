import { buildRequest, type SecretValues } from "../../core/index.ts";
import type { McpServerSpec } from "./config.ts";
import type { Connection } from "./connection.ts";

/** For the handshake, and for the list of tools. A run's start waits for these. */
const MAX_HANDSHAKE_S = 10;

export class HandshakeTimeout extends Error {}

/** Opens a session and calls `use`, both under one deadline. Closes the session if either fails. */
export async function connect<Result>(
  { url, headers, timeout_s }: McpServerSpec,
  { secrets, fetch }: { secrets: SecretValues; fetch: typeof globalThis.fetch },
  use: (connection: Connection, signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const address = buildRequest({ method: "GET", url, headers }, {}, secrets);
  const { Connection } = await import("./connection.ts");
  const connection = new Connection(address, fetch);

  const seconds = Math.min(timeout_s, MAX_HANDSHAKE_S);
  const deadline = new AbortController();
  const { promise: timeout, reject } = Promise.withResolvers<never>();
  const timer = setTimeout(
    () => reject(new HandshakeTimeout(`It did not answer within ${seconds} s.`)),
    seconds * 1000,
  );
  try {
    return await Promise.race([timeout, connection.open(deadline.signal).then(() => use(connection, deadline.signal))]);
  } catch (error) {
    deadline.abort();
    void connection.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
