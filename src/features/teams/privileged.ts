import { eq } from "drizzle-orm";
import { HoldfastError } from "../../contract/errors.ts";
import { ownValue } from "../../contract/json.ts";
import type { Team, TeamChange } from "../../contract/teams.ts";
import { withChange, withMember } from "./changes.ts";
import { type TeamDeps, topologyOf } from "./deps.ts";
import { versions } from "./object-schema.ts";
import { checkAgents, revise } from "./revise.ts";
import type { MemberRun } from "./send.ts";
import { type Member, NEW_MEMBER, type Topology, workersOf } from "./topology.ts";
import { viewOfTeam } from "./views.ts";

// What a privileged member may do to its team. Limits, links and privileges are the owner's alone.

export type MemberChange = Exclude<TeamChange, { action: "link" | "unlink" }>;

export interface WorkerRequest {
  name: string;
  template: string;
  listen: string[];
  can_send: string[];
}

const denied = (message: string) => new HoldfastError("denied", message);

function privilegedIn(deps: TeamDeps, { seat: membership }: MemberRun): Member {
  const member = ownValue(topologyOf(deps).members, membership.member);
  if (member?.privileged) return member;
  throw denied(`You are not a privileged member of ${deps.team}.`);
}

export function statusFor(deps: TeamDeps, from: MemberRun): Team {
  privilegedIn(deps, from);
  return viewOfTeam(deps);
}

export async function changeAsMember(
  deps: TeamDeps,
  from: MemberRun,
  change: MemberChange,
  key: string,
): Promise<number> {
  if (change.action === "add_member") await checkAgents(deps, [change.member]);
  return once(deps, from, key, (topology) => {
    const isPrivileged = "member" in change && ownValue(topology.members, change.member)?.privileged;
    const isProtected = isPrivileged || ("member" in change && change.member === topology.root);
    if (isProtected && (change.action === "remove_member" || change.action === "stop_member"))
      throw denied(`Only the team's owner can stop or remove ${change.member}, which is privileged or the root.`);
    if (change.action === "delete_channel" && ownValue(topology.channels, change.channel)?.links?.length)
      throw denied(`Only the team's owner can delete ${change.channel}, which is linked to another team.`);
    return withChange(topology, change);
  });
}

export function checkTemplate(deps: TeamDeps, from: MemberRun, template: string): void {
  const { worker_templates } = privilegedIn(deps, from);
  if (!worker_templates.includes(template))
    throw denied(`${template} is not among your \`worker_templates\`: ${worker_templates.join(", ") || "none"}.`);
}

export function makeWorker(deps: TeamDeps, from: MemberRun, request: WorkerRequest, key: string): Promise<number> {
  const { name, template, listen, can_send } = request;
  const maker = from.seat.member;
  return once(deps, from, key, (topology, { max_workers }) => {
    checkTemplate(deps, from, template);
    if (workersOf(topology.members, maker).length >= max_workers)
      throw denied(`You may have ${max_workers} workers at once. Remove one first, with change_team.`);
    const worker = { ...NEW_MEMBER, listen, can_send, output_wiring: [{ to: maker }], worker: { template, maker } };
    return withMember(topology, name, worker);
  });
}

/** Applies a change once per `key`, and returns the team's version after it. */
async function once(
  deps: TeamDeps,
  from: MemberRun,
  key: string,
  next: (topology: Topology, member: Member) => Topology,
): Promise<number> {
  const earlier = deps.db.select().from(versions).where(eq(versions.key, key)).get();
  if (earlier) return earlier.version;
  const by = { author: `member:${from.seat.member}`, run: from.run, key };
  const notified = revise(deps, next(topologyOf(deps), privilegedIn(deps, from)), by);
  const { version } = deps.state.get();
  await notified;
  return version;
}
