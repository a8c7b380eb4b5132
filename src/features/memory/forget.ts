import { sessionOwner } from "../../core/runs/privacy.ts";
import type { Runtime } from "../../core/runs/runtime.ts";

/** Erases a session's search entries and private files. Call it in a transaction. */
export function forgetSession(runtime: Runtime, session: string): void {
  runtime.files.index.removeSession(session);
  forgetOwner(runtime, sessionOwner(runtime.agent, session));
}

export function forgetOwner({ files, proposals, texts }: Runtime, owner: string): void {
  files.forget(owner);
  proposals.forget(owner);
  texts.forget(owner);
}
