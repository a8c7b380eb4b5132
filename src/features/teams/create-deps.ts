import migrations from "../../../migrations/team/migrations.js";
import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { openStorage, teamRoute } from "../../core/object-storage.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { agentOf, type Env, feedOf, fleetOf } from "../../worker/env.ts";
import { frameOf } from "../feed/frames.ts";
import { queueDue } from "../teams/lanes.ts";
import type { TeamDeps, TeamState } from "./deps.ts";

export interface WiredTeam {
  desk: TeamDeps;
  /** Looks at all stored work as if for the first time, and sets the alarm for it. */
  revive(): void;
}

/** No agent has this name, so only tokens that are confined to none hear a team's own events. */
const WHOLE_FLEET = "";
const FRAMES_A_CALL = 500;

/** Hands src/teams what it needs of the platform. */
export function wireTeam(ctx: DurableObjectState, env: Env, team: string): WiredTeam {
  const { kv } = ctx.storage;
  const alarm = new Alarm(ctx.storage);
  let state: TeamState = kv.get<TeamState>("state") ?? { version: 0, topology: null, defined: null };

  const scheduleWork = coalesce(() => tend());
  const tend = () => {
    outbox.drainDue();
    alarm.setNoLaterThan(Math.min(queueDue(deps), outbox.dueAt));
  };

  // One call at a time, which keeps the events in order.
  const frames: string[] = [];
  let publishing = Promise.resolve();
  const publish = async () => {
    if (frames.length > 0) await feedOf(env).publish(WHOLE_FLEET, frames.splice(0, FRAMES_A_CALL));
  };

  const { db, outbox, ledger, agents, raise } = openStorage(ctx, env, { migrations, owner: null, onDue: scheduleWork });
  const deps: TeamDeps = {
    team,
    now: Date.now,
    db,
    state: () => state,
    save(next) {
      kv.put("state", next);
      state = next;
    },
    agents,
    memberships: outbox.sender("membership", (memberships, agent) =>
      agentOf(env, agent)
        .teams.learn(memberships)
        .catch((error: unknown) => {
          // An agent that has been deleted is in no team.
          if (!isHoldfastError(error)) throw error;
        }),
    ),
    teams: teamRoute(outbox, env),
    register: outbox.sender("register", (entries) => fleetOf(env).registerTeams(entries)),
    ledger,
    raise,
    announce(event) {
      frames.push(frameOf({ team, ...event }));
      publishing = publishing
        .then(publish)
        .catch((error: unknown) => console.warn({ event: "feed.dropped", team, error: messageOf(error) }));
    },
    async enqueue(jobs) {
      await env.JOBS.sendBatch(jobs.map((body) => ({ body })));
    },
    handOver: (agent, turn) => agentOf(env, agent).teams.takeTurn(turn),
    missingAgents: (names) => fleetOf(env).missingAgents(names),
    checkRoomForTeam: () => fleetOf(env).checkRoomForTeam(),
    spentOn: (chains) => fleetOf(env).spentOnChains(chains),
    poke: scheduleWork,
  };

  const revive = () => {
    alarm.unset();
    tend();
  };
  return { desk: deps, revive };
}
