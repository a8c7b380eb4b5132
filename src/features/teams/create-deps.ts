import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { fleetOf, type ObjectOptions, openStorage } from "../../core/index.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import { StoredValue } from "../../storage/transactional.ts";
import { feedOf, frameOf } from "../feed/index.ts";
import type { TeamDeps, TeamState } from "./deps.ts";
import { queueDue } from "./lanes.ts";
import { teamSender } from "./member/port.ts";
import { memberMethods } from "./member/runs.ts";
import { teamRegistry } from "./registry.ts";

export interface WiredTeam {
  desk: TeamDeps;
  /** Looks at all stored work as if for the first time, and sets the alarm for it. */
  revive(): void;
}

/** No agent has this name, so only tokens that are confined to none hear a team's own events. */
const WHOLE_FLEET = "";
const FRAMES_A_CALL = 500;

/** Creates a team's parts. */
export function wireTeam(object: ObjectOptions, team: string): WiredTeam {
  const { ctx, platform } = object;
  const { kv } = ctx.storage;
  const alarm = new Alarm(ctx.storage);

  const scheduleWork = coalesce(() => tend());
  const tend = () => {
    outbox.drainDue();
    alarm.setNoLaterThan(Math.min(queueDue(deps), outbox.dueAt));
  };

  // One call at a time, which keeps the events in order.
  const frames: string[] = [];
  let publishing = Promise.resolve();
  const publish = async () => {
    if (frames.length > 0) await feedOf(platform).publish(WHOLE_FLEET, frames.splice(0, FRAMES_A_CALL));
  };

  const { db, outbox, ledger, agents, raise } = openStorage(object, { owner: null, onDue: scheduleWork });
  const state = new StoredValue<TeamState>(
    { db, kv },
    "state",
    (stored) => stored ?? { version: 0, topology: null, defined: null },
  );
  const deps: TeamDeps = {
    team,
    now: Date.now,
    db,
    outbox,
    state: () => state.get(),
    save: (next) => state.set(next),
    agents,
    memberships: outbox.sender(
      "membership",
      (memberships, agent) =>
        memberMethods(platform, agent)
          .learn(memberships)
          .catch((error: unknown) => {
            // An agent that has been deleted is in no team.
            if (!isHoldfastError(error)) throw error;
          }),
      { survivesRestore: true },
    ),
    teams: teamSender(outbox, platform),
    register: outbox.sender("register", (entries) => teamRegistry(platform).update(entries), { survivesRestore: true }),
    ledger,
    raise,
    announce(event) {
      frames.push(frameOf({ team, ...event }));
      publishing = publishing
        .then(publish)
        .catch((error: unknown) => console.warn({ event: "feed.dropped", team, error: messageOf(error) }));
    },
    async enqueue(jobs) {
      await platform.queue.sendBatch(jobs.map((body) => ({ body })));
    },
    handOver: (agent, turn) => memberMethods(platform, agent).takeTurn(turn),
    missingAgents: (names) => fleetOf(platform).missingAgents(names),
    checkRoomForTeam: () => teamRegistry(platform).checkRoom(),
    spentOn: (chains) => fleetOf(platform).spentOnChains(chains),
    poke: scheduleWork,
  };

  const revive = () => {
    alarm.unset();
    tend();
  };
  return { desk: deps, revive };
}
