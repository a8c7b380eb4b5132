import { LRUCache } from "lru-cache";
import pMap from "p-map";
import type { AgentSpec } from "../../config/agent-spec.ts";
import { isConfiguration, isSource } from "../../config/paths.ts";
import { pinnedSpec } from "../../config/permissions.ts";
import type { Caller } from "../../contract/access.ts";
import { CONNECTION_LIMIT } from "../../contract/limits.ts";
import { authorizePin, committerOf } from "../auth/callers.ts";
import { checkNoNewDelegates, checkNoNewSecretUse, compileWith } from "../files/check.ts";
import { findCommit, isDraft, type Snapshot, snapshotOf } from "../files/snapshot.ts";
import { FileView } from "../files/view.ts";
import type { CommitOptions } from "../files/writes.ts";
import { filesOfRun, ownersOf, sessionLayerOf } from "./privacy.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";

// A pinned run uses the configuration of another commit, with the current memory, caps and restrictions.

/** What the caller's token lets a commit, or a pin, do. */
export type CommitRights = Pick<CommitOptions, "mayNameSecrets" | "confinedTo">;

interface Pinned {
  snapshot: Snapshot;
  spec: AgentSpec;
}

/** Cached only briefly, so that redacted content does not stay in memory. */
const recent = new LRUCache<string, Pinned>({ max: 8, ttl: 30_000 });
const byRequest = new WeakMap<RunRequest, Pinned>();

export async function readPin(runtime: Runtime, pin: string): Promise<Pinned> {
  const snapshot = await snapshotOf(runtime, pin);
  const key = runtime.blobs.keyOf(pin);
  const cached = recent.get(key);
  if (cached) return { snapshot, spec: cached.spec };
  const read = async (path: string) => [path, await snapshot.read(path)] as const;
  const sources = new Map(await pMap(snapshot.paths.filter(isSource), read, CONNECTION_LIMIT));
  const { spec } = compileWith(sources, {
    name: runtime.agent,
    tree: { sources: () => new Map() },
    code: runtime.code,
    format: runtime.format,
    isCommitted: !isDraft(pin),
  });
  recent.set(key, { snapshot, spec });
  return { snapshot, spec };
}

/** A pin can bring back whatever a commit could, so it passes a commit's checks. */
export async function checkPin(runtime: Runtime, pin: string, rights: CommitRights) {
  const { spec } = await readPin(runtime, pin);
  if (!rights.mayNameSecrets) checkNoNewSecretUse(runtime.files.spec, spec);
  if (rights.confinedTo) checkNoNewDelegates(runtime.files.spec, spec, rights.confinedTo);
}

/** The driver calls this first, so that `specOf` can be synchronous. */
export async function loadPin(runtime: Runtime, request: RunRequest, pin: string): Promise<void> {
  byRequest.set(request, await readPin(runtime, pin));
}

function pinnedOf(request: RunRequest): Pinned | undefined {
  const pinned = byRequest.get(request);
  if (request.pin !== undefined && !pinned) throw new Error("The run's pin has not been loaded.");
  return pinned;
}

/** The configuration that governs a run. */
export function specOf({ files, format }: Pick<Runtime, "files" | "format">, request: RunRequest): AgentSpec {
  const pinned = pinnedOf(request);
  return pinned ? pinnedSpec(format, files.spec, pinned.spec) : files.spec;
}

class PinnedView extends FileView {
  readonly #snapshot: Snapshot;

  constructor(runtime: Pick<Runtime, "agent" | "db" | "files">, request: RunRequest, snapshot: Snapshot) {
    super(runtime.files, runtime.db, ownersOf(request), sessionLayerOf(runtime, request));
    this.#snapshot = snapshot;
  }

  override read(path: string): Promise<Uint8Array | null> {
    return isConfiguration(path) ? this.#snapshot.read(path) : super.read(path);
  }
}

/** The files as a run's tools read them. */
export function toolFilesOf(runtime: Runtime, request: RunRequest): FileView {
  const pinned = pinnedOf(request);
  return pinned ? new PinnedView(runtime, request, pinned.snapshot) : filesOfRun(runtime, request);
}

/** The id of this commit, if the caller may pin a run to it. */
export async function resolvePin(runtime: Runtime, commit: string, caller: Caller): Promise<string> {
  authorizePin(caller);
  const { id } = findCommit(runtime.files, commit);
  await checkPin(runtime, id, committerOf(caller));
  return id;
}
