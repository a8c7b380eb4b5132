import { isHoldfastError, messageOf } from "../../contract/errors.ts";
import { type ObjectOptions, openStorage, type Platform } from "../../core/index.ts";
import { Alarm, coalesce } from "../../storage/alarm.ts";
import type { Database } from "../../storage/database.ts";
import { StoredValue } from "../../storage/transactional.ts";
import { feedOf, frameOf } from "../feed/index.ts";
import type { TeamDeps, TeamState } from "./deps.ts";
import { queueDue } from "./lanes.ts";
import { teamSender } from "./member/port.ts";
import { memberMethods } from "./member/runs.ts";
import { teamRegistry } from "./registry.ts";

/** No agent has this name, so only unconfined tokens receive a team's own events. */
const NO_AGENT = "";
const FRAMES_PER_CALL = 500;
const NO_TEAM: TeamState = { version: 0, topology: null, defined: null };

/** Opens a team's storage, and builds its dependencies. */
export function createTeam(object: ObjectOptions, team: string) {
  const { ctx, platform } = object;
  const { kv } = ctx.storage;
  const alarm = new Alarm(ctx.storage);

  const scheduleWork = coalesce(() => runDueWork());
  const runDueWork = () => {
    outbox.drainDue();
    alarm.setNoLaterThan(Math.min(queueDue(deps), outbox.dueAt));
  };

  const storage = openStorage(object, { owner: null, onDue: scheduleWork });
  const { db, outbox } = storage;

  const deps: TeamDeps = {
    team,
    now: Date.now,
    ...storage,
    platform,
    state: new StoredValue<TeamState>({ db, kv }, "state", (stored) => stored ?? NO_TEAM),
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
    announce: createAnnouncer(db, platform, team),
    scheduleWork,
  };

  /** Rescans all stored work, and sets the alarm again. */
  const restart = () => {
    alarm.unset();
    runDueWork();
  };
  return { deps, restart };
}

/** Publishes events to the feed once their transaction has committed. One call at a time keeps them in order. */
export function createAnnouncer(db: Database, platform: Platform, team: string): TeamDeps["announce"] {
  const frames: string[] = [];
  let publishing = Promise.resolve();
  const publish = async () => {
    if (frames.length > 0) await feedOf(platform).publish(NO_AGENT, frames.splice(0, FRAMES_PER_CALL));
  };
  const warn = (error: unknown) => console.warn({ event: "feed.dropped", team, error: messageOf(error) });
  return (event) =>
    db.afterCommit(() => {
      frames.push(frameOf({ team, ...event }));
      publishing = publishing.then(publish).catch(warn);
    });
}
