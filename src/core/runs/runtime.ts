import type { LRUCache } from "lru-cache";
import type { AgentSpec } from "../../config/agent-spec.ts";
import type { AgentFormat } from "../../config/format.ts";
import type { NewAlert } from "../../contract/alerts.ts";
import type { Run } from "../../contract/runs.ts";
import type { BlobDeletion, Blobs } from "../../storage/blobs.ts";
import type { Clock, Database } from "../../storage/database.ts";
import type { OutboxSender } from "../../storage/outbox.ts";
import type { Signals } from "../../storage/signals.ts";
import type { RunClock } from "../agent/profile.ts";
import type { Secrets } from "../auth/secrets.ts";
import type { Code } from "../code.ts";
import type { FileStore } from "../files/file-store.ts";
import type { Proposals } from "../files/proposals/proposals.ts";
import type { FleetClient } from "../fleet/client.ts";
import type { AgentHooks } from "../hooks.ts";
import type { LedgerEntry } from "../ledger/entries.ts";
import type { BuiltinProviders } from "../platform.ts";
import type { SessionStore } from "../sessions/store.ts";
import type { Tool } from "../tools/tool.ts";
import type { SessionHistories } from "./history/session-histories.ts";
import type { Outages } from "./model-call/outages.ts";
import type { AgentMessage, Peers } from "./peers.ts";
import type { Attempt } from "./scheduling/attempt.ts";
import type { RunLog } from "./steps/log.ts";
import type { Texts } from "./steps/texts.ts";

/** The parts of one agent. It is private to the core: features get an `AgentHost`. */
export interface Runtime {
  agent: string;
  now: Clock;
  /** For timeouts, which a pause stops. */
  clock: RunClock;
  random(): number;
  fetch: typeof fetch;

  db: Database;
  log: RunLog;
  texts: Texts;
  histories: SessionHistories;
  /** How recently deleted runs ended, for readers that were already following them. Holds no content. */
  deletedRuns: LRUCache<string, { lastSeq: number; view: Run }>;
  sessions: SessionStore;
  files: FileStore;
  proposals: Proposals;
  blobs: Blobs;
  /** Deletes blobs from R2, through the outbox. */
  discards: OutboxSender<BlobDeletion>;
  secrets: Pick<Secrets, "read">;
  providers: BuiltinProviders;
  code: Code;
  format: AgentFormat;
  /** Those of the core's own tools that this configuration offers. */
  builtinTools(spec: AgentSpec): Tool[];
  outages: Outages;

  fleet: FleetClient;
  ledger: OutboxSender<LedgerEntry>;
  /** Addressed by agent. */
  agents: OutboxSender<AgentMessage>;
  peers: Peers;
  /** Call it in the transaction that causes the alert. */
  raise(alert: NewAlert): void;
  featureHooks: AgentHooks[];

  /** The runs that a driver is working on, by id. */
  attempts: Map<string, Attempt>;
  /** By run id: any new step; a change of status; what a reader should see at once; and something for its driver to look at. */
  signals: Record<"step" | "status" | "urgent" | "wake", Signals>;
  /** Whether this agent or the fleet is paused. */
  paused(): boolean;
  /** Makes the scheduler look for work, once the current transaction is over. */
  scheduleWork(): void;
}
