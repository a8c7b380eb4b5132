import * as z from "zod";
import type { Endpoints } from "./endpoint.ts";
import { AgentName, Cap, Deleted, Dollars, ErrorObject, PageQuery, pageOf, Time } from "./fields.ts";
import { KIB, TEAM_LIMITS } from "./limits.ts";
import { Conditions } from "./rules.ts";
import { RunStatus } from "./runs.ts";

/** The name of a team, channel or member. */
export const Name = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,62}$/, "a name is 1 to 63 of a-z, 0-9, - and _, and starts with a letter or digit");

const Names = z.array(Name).max(TEAM_LIMITS.channels + TEAM_LIMITS.members);
const Description = z.string().trim().max(500);
const Link = z.string().regex(/^[a-z0-9][a-z0-9_-]{0,62}\/[a-z0-9][a-z0-9_-]{0,62}$/, "write it as TEAM/CHANNEL");

export const Wire = z
  .strictObject({
    to: Name.describe("A member or a channel"),
    template: z.string().trim().min(1).max(4000).optional().describe("Can use `output`, `json` and `member`"),
    when: Conditions.meta({ id: "Conditions" })
      .optional()
      .describe("Conditions on `output` and `json`, written as in the gate's rules"),
  })
  .meta({ id: "Wire" });
export type Wire = z.infer<typeof Wire>;

const Member = z.strictObject({
  listen: Names.default([]),
  can_send: Names.default([]),
  output_wiring: z
    .array(z.union([Name.transform((to): Wire => ({ to })), Wire], "write a name, or {to, template?, when?}"))
    .max(TEAM_LIMITS.wires)
    .default([]),
  batch: z.boolean().default(false).describe("Takes all waiting messages in one run"),
  privileged: z.boolean().default(false).describe("Has the tools that change the team"),
  worker_templates: z.array(AgentName).max(20).default([]),
  max_workers: z.int().min(0).max(TEAM_LIMITS.workers).default(3),
});
export type MemberDefinition = z.infer<typeof Member>;

/** In YAML, a name with nothing after it is null. */
const orEmpty = <Entry extends z.ZodType>(entry: Entry) => z.preprocess((value) => value ?? {}, entry);

const limits = {
  max_hops: z.int().min(1).max(1000).default(8),
  max_runs: z.int().min(1).max(TEAM_LIMITS.chainRuns).default(250),
  per_chain_usd: Cap.default(5),
};

export const TeamDefinition = z
  .strictObject({
    channels: z.record(Name, orEmpty(z.strictObject({ description: Description.default("") }))).default({}),
    members: z.record(AgentName, orEmpty(Member)),
    root: AgentName.nullable().default(null).describe("Receives every channel's messages"),
    ...limits,
  })
  .meta({ id: "TeamDefinition" });
export type TeamDefinition = z.infer<typeof TeamDefinition>;

const change = <Action extends string, Shape extends z.ZodRawShape>(action: Action, shape: Shape) =>
  z.strictObject({ action: z.literal(action), ...shape });
const edge = { member: Name, edge: z.enum(["listen", "can_send"]), channel: Name };

export const TeamChange = z
  .discriminatedUnion("action", [
    change("add_member", { member: AgentName, ...Member.shape }),
    change("remove_member", { member: Name }),
    change("start_member", { member: Name }),
    change("stop_member", { member: Name }),
    change("create_channel", { channel: Name, description: Description.default("") }),
    change("delete_channel", { channel: Name }),
    change("connect", edge),
    change("disconnect", edge),
    change("wire", { member: Name, ...Wire.shape }),
    change("unwire", { member: Name, to: Name }),
    change("link", { channel: Name, to: Link }),
    change("unlink", { channel: Name, to: Link }),
  ])
  .meta({ id: "TeamChange" });
export type TeamChange = z.infer<typeof TeamChange>;

export const TeamMember = z
  .object({
    ...Member.shape,
    name: z.string(),
    agent: z.string().describe("Its own name, or a worker's template"),
    made_by: z.string().nullable().describe("For a worker, the member that created it"),
    output_wiring: z.array(Wire),
    session: z.string(),
    state: z.enum(["idle", "working", "stopped"]),
    run_id: z.string().nullable(),
    waiting: z.int().describe("The number of messages waiting for it"),
    problem: z.string().nullable().describe("Why its agent did not accept the last message"),
  })
  .meta({ id: "TeamMember" });
export type TeamMember = z.infer<typeof TeamMember>;

export const Team = z
  .object({
    name: z.string(),
    version: z.int(),
    root: z.string().nullable(),
    ...limits,
    members: z.array(TeamMember),
    channels: z.array(
      z.object({
        name: z.string(),
        kind: z.enum(["broadcast", "report", "direct"]),
        description: z.string(),
        listeners: z.array(z.string()),
        links: z.array(z.string()),
      }),
    ),
    warnings: z.array(z.string()),
  })
  .meta({ id: "Team" });
export type Team = z.infer<typeof Team>;

export const TeamSummary = z.object({ name: z.string(), version: z.int(), members: z.int(), channels: z.int() });
export type TeamSummary = z.infer<typeof TeamSummary>;

export const TeamVersion = z
  .object({
    version: z.int(),
    author: z.string(),
    run_id: z.string().nullable(),
    added: z.array(z.string()),
    removed: z.array(z.string()),
    created_at: Time,
  })
  .meta({ id: "TeamVersion" });
export type TeamVersion = z.infer<typeof TeamVersion>;

export const Content = z
  .string()
  .regex(/\S/, "a message cannot be blank")
  .max(TEAM_LIMITS.messageChars, `a message has at most ${TEAM_LIMITS.messageChars} characters`);

export const ChannelMessage = z
  .object({
    id: z.string(),
    channel: z.string(),
    kind: z.enum(["post", "send", "wire", "notice"]).describe("A notice comes from Holdfast itself, and starts no run"),
    sender: z.string().nullable().describe("A member; null for a post or a notice"),
    from_team: z.string().nullable().describe("The sending team, if the message came over a link"),
    run_id: z.string().nullable(),
    content: z.string(),
    chain_id: z.string(),
    hop: z.int(),
    created_at: Time,
  })
  .meta({ id: "ChannelMessage" });
export type ChannelMessage = z.infer<typeof ChannelMessage>;

export const Chain = z
  .object({
    id: z.string(),
    team: z.string().describe("The team where the chain began, whose limits apply"),
    origin: z.string().describe("The channel that was posted to, or the trigger of the first run"),
    status: z.enum(["active", "quiet", "stopped", "cancelled"]),
    error: ErrorObject.nullable(),
    hops: z.int(),
    run_count: z.int(),
    cost_usd: Dollars,
    ...limits,
    created_at: Time,
  })
  .meta({ id: "Chain" });
export type Chain = z.infer<typeof Chain>;

const ChainRun = z.object({
  id: z.string(),
  caused_by: z.string().nullable().describe("Its parent in the tree"),
  agent: z.string(),
  team: z.string().nullable(),
  member: z.string().nullable(),
  trigger: z.string(),
  hop: z.int(),
  status: RunStatus.describe("`running` from its start to its end"),
  cost_usd: Dollars.describe("Set once the run has ended; includes its helpers and delegates"),
});

export const ChainTree = Chain.extend({ runs: z.array(ChainRun).describe("Oldest first") }).meta({ id: "ChainTree" });
export type ChainTree = z.infer<typeof ChainTree>;

/** The `data` of each event of a team, by name. */
interface TeamEventData {
  "team.changed": TeamVersion;
  "team.deleted": { author: string };
  "channel.message": ChannelMessage;
  "chain.stopped": { chain_id: string; error: ErrorObject };
}

export type TeamEvent = {
  [Event in keyof TeamEventData]: { event: Event; channel?: string; data: TeamEventData[Event] };
}[keyof TeamEventData];

const Flag = z.stringbool().default(false);
const reads = { scopes: ["read"], fleetWide: true } as const;
const writes = { scopes: ["write"], fleetWide: true } as const;
const runs = { scopes: ["run"], fleetWide: true } as const;

export const teamEndpoints = {
  "GET /v1/teams": { summary: "List teams, by name", ...reads, query: PageQuery, reply: pageOf(TeamSummary) },
  "PUT /v1/teams/{team}": {
    summary: "Create a team, or apply the differences from its last definition",
    ...writes,
    query: z.strictObject({
      reset: Flag.describe("Also undo every change made since the last definition"),
      dry_run: Flag.describe("Check the definition, but not that its agents exist, and change nothing"),
    }),
    body: TeamDefinition,
    reply: Team,
  },
  "GET /v1/teams/{team}": { summary: "Read a team, with each member's state", ...reads, reply: Team },
  "DELETE /v1/teams/{team}": { summary: "Cancel a team's runs and erase its logs", ...writes, reply: Deleted },
  "POST /v1/teams/{team}/changes": {
    summary: "Apply changes to a running team atomically",
    ...writes,
    body: z.strictObject({
      changes: z.array(TeamChange).min(1).max(100),
      base_version: z.int().optional().describe("Refuse with `conflict` if the team has another version"),
    }),
    reply: Team,
  },
  "GET /v1/teams/{team}/changes": {
    summary: "List a team's versions",
    ...reads,
    query: PageQuery,
    reply: pageOf(TeamVersion),
  },
  "POST /v1/teams/{team}/channels/{channel}/messages": {
    summary: "Post to a channel, which begins a chain",
    ...runs,
    body: z.strictObject({ content: Content }),
    maxBodyBytes: 640 * KIB,
    reply: ChannelMessage,
    statuses: [202],
  },
  "GET /v1/teams/{team}/channels/{channel}/messages": {
    summary: "Read a channel's log",
    ...reads,
    query: PageQuery,
    reply: pageOf(ChannelMessage),
  },
  "GET /v1/teams/{team}/chains": {
    summary: "List the chains that began in a team",
    ...reads,
    query: PageQuery,
    reply: pageOf(Chain),
  },
  "GET /v1/teams/{team}/chains/{id}": {
    summary: "Read a chain's tree of runs, and its cost",
    ...reads,
    scopes: ["read", "run"],
    reply: ChainTree,
  },
  "POST /v1/teams/{team}/chains/{id}/cancel": {
    summary: "Cancel a chain's runs, and stop it from starting more",
    ...runs,
    reply: ChainTree,
  },
} as const satisfies Endpoints;
