import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { isConfiguration, isSource } from "../../config/paths.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { checkNoNewReach, checkNoNewSecretUse, compileWith } from "../files/check.ts";
import { type Snapshot, snapshotOf } from "../files/snapshot.ts";
import { FileView } from "../files/view.ts";
import type { CommitOptions } from "../files/writes.ts";
import { stricterMode } from "../tools/gate.ts";
import { folderOf, ownersOf, underlayOf } from "./privacy.ts";
import type { Runtime } from "./runtime.ts";
import type { RunRequest } from "./steps/steps.ts";

// A pinned run has the configuration of another commit, the memory of now, and the caps and restrictions of now.

interface Pinned {
  snapshot: Snapshot;
  spec: AgentSpec;
}

/** Briefly, so that what is redacted does not linger. */
const recent = new LRUCache<string, Pinned>({ max: 8, ttl: 30_000 });
const byOrder = new WeakMap<RunRequest, Pinned>();

export async function readPin(runtime: Runtime, pin: string): Promise<Pinned> {
  const snapshot = await snapshotOf(runtime, pin);
  const key = runtime.blobs.keyOf(pin);
  const known = recent.get(key);
  if (known) return { snapshot, spec: known.spec };
  const read = async (path: string) => [path, await snapshot.read(path)] as const;
  const sources = new Map(await pMap(snapshot.paths.filter(isSource), read, CONNECTION_LIMIT));
  const { spec } = compileWith(sources, {
    name: runtime.agent,
    tree: { sources: () => new Map() },
    code: runtime.code,
  });
  recent.set(key, { snapshot, spec });
  return { snapshot, spec };
}

/** A pin can bring back whatever a commit could, so it passes a commit's checks. */
export async function checkPin(
  runtime: Runtime,
  pin: string,
  by: Pick<CommitOptions, "mayNameSecrets" | "confinedTo">,
) {
  const { spec } = await readPin(runtime, pin);
  if (!by.mayNameSecrets) checkNoNewSecretUse(runtime.files.spec, spec);
  if (by.confinedTo) checkNoNewReach(runtime.files.spec, spec, by.confinedTo);
}

/** A driver does this first, so that `specOf` need not wait. */
export async function loadPin(runtime: Runtime, request: RunRequest, pin: string): Promise<void> {
  byOrder.set(request, await readPin(runtime, pin));
}

function pinnedOf(request: RunRequest): Pinned | undefined {
  const pinned = byOrder.get(request);
  if (request.pin !== undefined && !pinned) throw new Error("The run's pin has not been loaded.");
  return pinned;
}

/** The configuration that governs a run. */
export function specOf({ files }: Runtime, request: RunRequest): AgentSpec {
  const pinned = pinnedOf(request);
  return pinned ? underRulesOf(files.spec, pinned.spec) : files.spec;
}

function underRulesOf(now: AgentSpec, pinned: AgentSpec): AgentSpec {
  const both = <Entry>(current: Entry[], others: Entry[]) => [
    ...current,
    ...others.filter((other) => !current.some((entry) => isDeepStrictEqual(entry, other))),
  ];
  return {
    ...pinned,
    permission_mode: stricterMode(now.permission_mode, pinned.permission_mode),
    deny: both(now.deny, pinned.deny),
    ask: both(now.ask, pinned.ask),
    // Plugins stay last, so that no hook changes what they have passed.
    hooks: both(now.hooks, pinned.hooks).sort((a, b) => Number("plugin" in a) - Number("plugin" in b)),
    read_only_paths: both(now.read_only_paths, pinned.read_only_paths),
    secret_entries: both(now.secret_entries, pinned.secret_entries),
    // An agent keeps one list of tools for each, which its other runs are using.
    mcp_servers: now.mcp_servers,
    runners: now.runners,
  };
}

class PinnedView extends FileView {
  readonly #snapshot: Snapshot;

  constructor(runtime: Runtime, request: RunRequest, snapshot: Snapshot) {
    super(runtime.files, runtime.db, ownersOf(request), underlayOf(runtime, request));
    this.#snapshot = snapshot;
  }

  override read(path: string): Promise<Uint8Array | null> {
    return isConfiguration(path) ? this.#snapshot.read(path) : super.read(path);
  }
}

/** The files as a run's tools read them. */
export function filesOf(runtime: Runtime, request: RunRequest): FileView {
  const pinned = pinnedOf(request);
  return pinned ? new PinnedView(runtime, request, pinned.snapshot) : folderOf(runtime, request);
}
