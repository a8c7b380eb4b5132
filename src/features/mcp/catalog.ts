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

type CatalogHost = Pick<AgentHost, "db" | "kv" | "now" | "platform">;

const revisionOf = ({ url, headers, tools, risks }: McpServerSpec): string =>
  derivedId(JSON.stringify([url, headers, tools, Object.keys(risks)]));

const keyOf = (server: string, entry: McpServerSpec): string => `${server}/${revisionOf(entry)}`;

/** The tools of an agent's servers. They are stored, so that a run which resumes after a restart has the same ones. */
export class Catalog {
  readonly #host: CatalogHost;
  readonly #stored: Map<string, StoredListing | undefined>;
  /** Listings by server and revision. Concurrent runs share one until it settles, or until its cooldown ends. */
  readonly #lookups = new Map<string, { failure: Promise<string | undefined>; until: number }>();

  constructor(host: CatalogHost) {
    this.#host = host;
    this.#stored = new TransactionalMap(host.db);
  }

  listing(server: string, entry: McpServerSpec): StoredListing | undefined {
    if (!this.#stored.has(server)) this.#stored.set(server, this.#host.kv.get<StoredListing>(PREFIX + server));
    const stored = this.#stored.get(server);
    return stored?.revision === revisionOf(entry) ? stored : undefined;
  }

  /** Lists the server's tools unless the stored list is fresh. Returns a warning on failure. */
  async refresh(server: string, entry: McpServerSpec, spec: AgentSpec): Promise<string | undefined> {
    const { now } = this.#host;
    if (now() < (this.listing(server, entry)?.listedAt ?? 0) + FRESH_MS) return undefined;

    const key = keyOf(server, entry);
    let lookup = this.#lookups.get(key);
    if (!lookup || now() >= lookup.until) {
      lookup = { until: Infinity, failure: this.#list(server, entry, spec, key) };
      this.#lookups.set(key, lookup);
    }
    const failure = await lookup.failure;
    const effect = this.listing(server, entry) ? "its tools are as last seen" : "its tools are missing";
    return failure && `The MCP server ${server} failed, so ${effect}: ${failure}`;
  }

  /** Makes the next run list the server's tools again. */
  invalidate(server: string): void {
    const stored = this.#stored.get(server);
    if (stored) stored.listedAt = 0;
  }

  /** Deletes the lists of all other servers, and marks the lists of these as stale. */
  keepOnly(servers: Record<string, McpServerSpec>): void {
    const { db, kv } = this.#host;
    for (const [key, stored] of [...kv.list<StoredListing>({ prefix: PREFIX })]) {
      if (Object.hasOwn(servers, key.slice(PREFIX.length))) kv.put(key, { ...stored, listedAt: 0 });
      else kv.delete(key);
    }
    this.#stored.clear();
    const current = Object.entries(servers).map(([server, entry]) => keyOf(server, entry));
    db.afterCommit(() => {
      for (const [key, { until }] of this.#lookups)
        if (until !== Infinity || !current.includes(key)) this.#lookups.delete(key);
    });
  }

  async #list(server: string, entry: McpServerSpec, spec: AgentSpec, key: string): Promise<string | undefined> {
    const { kv, now, platform } = this.#host;
    let secrets: SecretValues = new Map();
    try {
      secrets = await readSecrets(spec, (name) => platform.secrets.read(name));
      const served = await connect(entry, { secrets, fetch: platform.fetch }, async (connection, signal) => {
        const tools = await connection.list(signal);
        void connection.close();
        return tools;
      });
      if (!this.#lookups.has(key)) return "Its entry changed while its tools were being listed.";
      const hidden: ServedTools = JSON.parse(JSON.stringify(served), (_, value) =>
        typeof value === "string" ? hideSecrets(value, secrets) : value,
      );
      const stored = {
        ...toListing(server, entry, hidden.tools, hidden.leftOut),
        revision: revisionOf(entry),
        listedAt: now(),
      };
      kv.put(PREFIX + server, stored);
      this.#stored.set(server, stored);
      this.#lookups.delete(key);
      return undefined;
    } catch (error) {
      const lookup = this.#lookups.get(key);
      if (lookup) lookup.until = now() + (error instanceof HandshakeTimeout ? TIMEOUT_COOLDOWN_MS : 0);
      return hideSecrets(messageOf(error), secrets).slice(0, MAX_CAUSE_CHARS).toWellFormed();
    }
  }
}
