import type { Team } from "../../../contract/teams.ts";
import type { Platform } from "../../../core/index.ts";
import type { Outbox } from "../../../storage/outbox.ts";
import type { TeamMessage, Ticket } from "../messages.ts";
import type { MemberChange, WorkerOrder } from "../privileged.ts";
import type { Admission } from "../receive.ts";
import type { Seated } from "../send.ts";

/** A team, as its members' agents see it. `key` names the tool call, so each is safe to repeat. */
export interface TeamPort {
  admit(ticket: Ticket): Promise<Admission>;
  send(from: Seated, message: { channel: string; content: string; key: string }): Promise<void>;
  statusFor(from: Seated): Promise<Team>;
  changeAsMember(from: Seated, change: MemberChange, key: string): Promise<number>;
  checkTemplate(from: Seated, template: string): Promise<void>;
  makeWorker(from: Seated, request: WorkerOrder, key: string): Promise<number>;
}

export const teamPortOf = (platform: Platform, name: string) =>
  platform.object<TeamPort & { receive(messages: TeamMessage[]): void }>("Team", name);

export const teamSender = (outbox: Outbox, platform: Platform) =>
  outbox.sender<TeamMessage>("team", (messages, name) => teamPortOf(platform, name).receive(messages), {
    survivesRestore: ["agent-deleted", "redact", "link", "unlink", "chain-reached", "chain-stopped"],
  });
