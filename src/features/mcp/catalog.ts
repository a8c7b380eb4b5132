import type { AgentSpec } from "../../config/agent-spec.ts";
import { messageOf } from "../../contract/errors.ts";
import { type AgentHost, hideSecrets, readSecrets, type SecretValues } from "../../core/index.ts";
import { derivedId } from "../../storage/ids.ts";
import { TransactionalMap } from "../../storage/transactional.ts";
import type { McpServerSpec } from "./config.ts";
import { connect, HandshakeTimeout } from "./connect.ts";
import { type Listing, toListing } from "./listing.ts";
import type { ServedTools } from "./served-tools.ts";

const PREFIX = "mcp-tools/";
const FRESH_MS = 5 * 60_000;
/** After a timeout the server is not tried for this long, so that it delays one run's start and not each. */
const TIMEOUT_COOLDOWN_MS = 60_000;
const MAX_CAUSE_CHARS = 300;

interface StoredListing extends Listing {
  /** The revision of the agent.yaml entry that it was listed for. */
  revision: string;
  listedAt: number;
}

const revisionOf = ({ url, headers, tools, risks }: McpServerSpec): string =>
  derivedId(JSON.stringify([url, headers, tools, Object.keys(risks)]));

const keyOf = (server: string, entry: McpServerSpec): string => `${server}/${revisionOf(entry)}`;

/** The tools of an agent's servers. They are stored, so that a run which resumes after a restart has the same ones. */
export function createCatalog({ db, kv, now, platform }: Pick<AgentHost, "db" | "kv" | "now" | "platform">) {
  const cache = new TransactionalMap<string, StoredListing | undefined>(db);
  /** Listings by server and revision. Concurrent runs share one until it settles, or until its cooldown ends. */
  const lookups = new Map<string, { failure: Promise<string | undefined>; until: number }>();

  function listing(server: string, entry: McpServerSpec): StoredListing | undefined {
    if (!cache.has(server)) cache.set(server, kv.get<StoredListing>(PREFIX + server));
    const stored = cache.get(server);
    return stored?.revision === revisionOf(entry) ? stored : undefined;
  }

  /** Lists the server's tools unless the stored list is fresh. Returns a warning on failure. */
  async function refresh(server: string, entry: McpServerSpec, spec: AgentSpec): Promise<string | undefined> {
    if (now() < (listing(server, entry)?.listedAt ?? 0) + FRESH_MS) return undefined;

    const key = keyOf(server, entry);
    let lookup = lookups.get(key);
    if (!lookup || now() >= lookup.until) {
      lookup = { until: Infinity, failure: list(server, entry, spec, key) };
      lookups.set(key, lookup);
    }
    const failure = await lookup.failure;
    const effect = listing(server, entry) ? "its tools are as last seen" : "its tools are missing";
    return failure && `The MCP server ${server} failed, so ${effect}: ${failure}`;
  }

  /** Makes the next run list the server's tools again. */
  function invalidate(server: string): void {
    const stored = cache.get(server);
    if (stored) stored.listedAt = 0;
  }

  /** Deletes the lists of all other servers, and marks the lists of these as stale. */
  function keepOnly(servers: Record<string, McpServerSpec>): void {
    for (const [key, stored] of [...kv.list<StoredListing>({ prefix: PREFIX })]) {
      if (Object.hasOwn(servers, key.slice(PREFIX.length))) kv.put(key, { ...stored, listedAt: 0 });
      else kv.delete(key);
    }
    cache.clear();
    const current = Object.entries(servers).map(([server, entry]) => keyOf(server, entry));
    db.afterCommit(() => {
      for (const [key, { until }] of lookups) if (until !== Infinity || !current.includes(key)) lookups.delete(key);
    });
  }

  async function list(server: string, entry: McpServerSpec, spec: AgentSpec, key: string): Promise<string | undefined> {
    let secrets: SecretValues = new Map();
    try {
      secrets = await readSecrets(spec, (name) => platform.secrets.read(name));
      const served = await connect(entry, { secrets, fetch: platform.fetch }, async (connection, signal) => {
        const tools = await connection.list(signal);
        void connection.close();
        return tools;
      });
      if (!lookups.has(key)) return "Its entry changed while its tools were being listed.";
      const hidden: ServedTools = JSON.parse(JSON.stringify(served), (_, value) =>
        typeof value === "string" ? hideSecrets(value, secrets) : value,
      );
      const listed = toListing(server, entry, hidden.tools, hidden.leftOut);
      const stored = { ...listed, revision: revisionOf(entry), listedAt: now() };
      kv.put(PREFIX + server, stored);
      cache.set(server, stored);
      lookups.delete(key);
      return undefined;
    } catch (error) {
      const lookup = lookups.get(key);
      if (lookup) lookup.until = now() + (error instanceof HandshakeTimeout ? TIMEOUT_COOLDOWN_MS : 0);
      return hideSecrets(messageOf(error), secrets).slice(0, MAX_CAUSE_CHARS).toWellFormed();
    }
  }

  return { listing, refresh, invalidate, keepOnly };
}
