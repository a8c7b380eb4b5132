import { type AgentHost, sessionOwner } from "../../core/index.ts";

/** Erases a session's search entries and private files. Call it in a transaction. */
export function forgetSession(host: AgentHost, session: string): void {
  host.files.index.removeSession(session);
  forgetOwner(host, sessionOwner(host.agent, session));
}

export function forgetOwner({ files, proposals, texts }: AgentHost, owner: string): void {
  files.forget(owner);
  proposals.forget(owner);
  texts.forget(owner);
}
