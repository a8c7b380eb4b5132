import type { Team } from "../../../contract/teams.ts";
import type { Ticket } from "../messages.ts";
import type { MemberChange, WorkerOrder } from "../privileged.ts";
import type { Admission } from "../receive.ts";
import type { Seated } from "../send.ts";
import type { Rights } from "./rights.ts";

/** A team, as its members' agents see it. `key` names the tool call, so each is safe to repeat. */
export interface TeamPort {
  admit(ticket: Ticket): Promise<Admission>;
  send(from: Seated, message: { channel: string; content: string; key: string }): Promise<void>;
  statusFor(from: Seated): Promise<Team>;
  changeAsMember(from: Seated, change: MemberChange, key: string): Promise<number>;
  checkTemplate(from: Seated, template: string): Promise<void>;
  makeWorker(from: Seated, request: WorkerOrder, key: string): Promise<number>;
}

export interface Reach {
  team(name: string): TeamPort;
  /** What an agent may do in that session. */
  rightsOf(agent: string, session: string | null): Promise<Rights>;
}
