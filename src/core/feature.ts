import type { Query, Table } from "drizzle-orm";
import type { AgentFormat, FormatExtension } from "../config/format.ts";
import type { NewAlert } from "../contract/alerts.ts";
import type { Outbox } from "../storage/outbox.ts";
import type { Code } from "./code.ts";
import type { AgentHooks } from "./hooks.ts";
import type { AgentHost } from "./host.ts";
import type { AgentRouteHandlers, RouteModule } from "./http/route.ts";
import type { LedgerEntry } from "./ledger/entries.ts";
import type { Ledger } from "./ledger/write.ts";
import type { MethodGroup } from "./methods.ts";
import type { ObjectOptions, ObjectStores, Platform, PlatformObject } from "./platform.ts";
import type { BuiltinTool } from "./tools/define-tool.ts";

/** Everything that a feature adds to Holdfast. `worker/features.ts` lists them, and the core knows none by name. */
export interface Feature extends FormatExtension {
  tools?: BuiltinTool[];
  /** Routes that the Worker handles. Loaded lazily, so an isolate that only runs objects never loads them. */
  routes?(): Promise<RouteModule>;
  /** Routes that are handled inside the agent that the path names. */
  agentRoutes?: AgentRouteHandlers<AgentHost>;
  /** Functions that run inside the core's Durable Objects, for its routes and its own objects to call. */
  methods?: MethodGroup[];
  /** Called once when an agent's object wakes. */
  attach?(host: AgentHost): AgentHooks;

  /** Its own Durable Object classes, by their names in wrangler.toml. */
  objects?: Record<string, new (options: ObjectOptions) => PlatformObject>;
  stores?: ObjectStores;
  /** Its tables in D1, and the queries that write a batch of entries to them. */
  ledger?: { tables: Table[]; queries(ledger: Ledger, entries: LedgerEntry[]): Query[] };

  /** Handlers of Queue messages, by `kind`. Each must return before its slow work begins. */
  jobs?: Record<string, (job: unknown, platform: Platform) => Promise<void>>;
  email?(message: ForwardableEmailMessage, platform: Platform): Promise<void>;
  /** Called each minute by the Cron Trigger. */
  sweep?(platform: Platform): Promise<unknown>;
  /** Called once in each object that has an outbox. Returns the handler of the alerts that the object raises. */
  onAlert?(outbox: Outbox, platform: Platform): (alert: NewAlert) => void;
}

/** What the core's own Durable Objects are built with. */
export interface Deployment {
  features: Feature[];
  format: AgentFormat;
  code: Code;
}
