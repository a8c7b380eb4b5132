import type { Team } from "../../../contract/teams.ts";
import type { Platform } from "../../../core/index.ts";
import type { Outbox } from "../../../storage/outbox.ts";
import type { Admission, ChainRun, TeamMessage } from "../messages.ts";
import type { MemberChange, WorkerRequest } from "../privileged.ts";
import type { MemberRun } from "../send.ts";

/** A team, as its members' agents see it. `key` names the tool call, so each is safe to repeat. */
export interface TeamPort {
  admit(chainRun: ChainRun): Promise<Admission>;
  send(from: MemberRun, message: { channel: string; content: string; key: string }): Promise<void>;
  statusFor(from: MemberRun): Promise<Team>;
  changeAsMember(from: MemberRun, change: MemberChange, key: string): Promise<number>;
  checkTemplate(from: MemberRun, template: string): Promise<void>;
  makeWorker(from: MemberRun, request: WorkerRequest, key: string): Promise<number>;
}

export const teamPortOf = (platform: Platform, name: string) =>
  platform.object<TeamPort & { receive(messages: TeamMessage[]): void }>("Team", name);

export const teamSender = (outbox: Outbox, platform: Platform) =>
  outbox.sender<TeamMessage>("team", (messages, name) => teamPortOf(platform, name).receive(messages), {
    survivesRestore: ["agent-deleted", "redact", "link", "unlink", "chain-reached", "chain-stopped"],
  });
