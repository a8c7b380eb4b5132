import { derivedId } from "../../storage/ids.ts";
import { FileView } from "../files/view.ts";
import type { RunRequest } from "./request.ts";
import type { Runtime } from "./runtime.ts";
import type { RunLog } from "./steps/log.ts";

// Under `memory: per_session` each run has an owner: its session, or else itself. The owner is fixed when the run is
// accepted and passed to all its descendants, in any agent, so a delegate cannot leak content to another session.

export const sessionOwner = (agent: string, session: string): string => derivedId(`session/${agent}/${session}`);

/** Undefined where memory is shared. */
export function ownerFor(
  { agent, files }: Pick<Runtime, "agent" | "files">,
  session: string | null,
  runId: string,
): string | undefined {
  if (files.spec.memory !== "per_session") return undefined;
  return session === null ? derivedId(`run/${runId}`) : sessionOwner(agent, session);
}

/** Includes a run from before its agent set `memory: per_session`. */
export const isPrivateRun = ({ files }: Pick<Runtime, "files">, { privateTo }: RunRequest): boolean =>
  privateTo !== undefined || files.spec.memory === "per_session";

export const ownersOf = ({ privateTo }: Pick<RunRequest, "privateTo">): string[] => (privateTo ? [privateTo] : []);

/** Where memory is shared a session still has files of its own, such as a mail's attachments. Sub-agents read them too. */
export function sessionLayerOf({ agent }: Pick<Runtime, "agent">, request: RunRequest): string | undefined {
  const session = request.session ?? request.scope?.session;
  return session && request.privateTo === undefined ? sessionOwner(agent, session) : undefined;
}

/** The files as a run sees them. */
export const filesOfRun = (runtime: Pick<Runtime, "agent" | "db" | "files">, request: RunRequest): FileView =>
  new FileView(runtime.files, runtime.db, ownersOf(request), sessionLayerOf(runtime, request));

/** The files as the next run of a session will see them. */
export const filesOfSession = (runtime: Pick<Runtime, "agent" | "files">, session: string): FileView =>
  runtime.files.view(ownersOf({ privateTo: ownerFor(runtime, session, "") }));

/** Whether a run may read what another was given. */
export function mayReadRun(log: RunLog, { privateTo, session }: RunRequest, otherId: string): boolean {
  const other = log.load(otherId)?.request;
  return other !== undefined && (other.privateTo === privateTo || (session !== null && other.session === session));
}
