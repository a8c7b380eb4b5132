import { createContext, use } from "react";
import type { Caller } from "../../../src/contract/access.ts";
import type { Scope } from "../../../src/contract/fields.ts";
import type { Client } from "../../../src/sdk/client/index.ts";

export interface Session {
  client: Client;
  me: Caller;
  url: string;
  /** Null in the preview, which has no Worker. */
  token: string | null;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = use(SessionContext);
  if (!session) throw new Error("This component is shown only after sign-in.");
  return session;
}

/** A scope, or any one of several. "fleet" means `read` on a token that is not restricted to some agents. */
export type Permission = Scope | "fleet" | readonly Scope[];

export function allows({ scopes, agents }: Caller, need: Permission): boolean {
  if (scopes.includes("admin")) return true;
  if (need === "fleet") return agents === null && scopes.includes("read");
  return [need].flat().some((scope) => scopes.includes(scope));
}

export const useCan = (need: Permission) => allows(useSession().me, need);
