import * as z from "zod";
import type { Feature } from "../../core/index.ts";
import { memberHooks, memberMethods, rightsMethods } from "./member/runs.ts";
import { TEAM_TOOLS } from "./member/tools.ts";
import { teamRegistry } from "./registry.ts";
import { TeamObject, teamOf } from "./team-object.ts";

export const teams: Feature = {
  tools: TEAM_TOOLS,
  routes: () => import("./routes.ts"),
  methods: [memberMethods, rightsMethods, teamRegistry],
  attach: memberHooks,
  objects: { Team: TeamObject },
  stores: {
    list: async (platform) => (await teamRegistry(platform).names()).map((name) => `team/${name}`),
    open: (platform, store) =>
      store.startsWith("team/") ? teamOf(platform, store.slice("team/".length)).store : undefined,
    findUserData: async (platform) =>
      (await teamRegistry(platform).list({ limit: 10 })).items.map(({ name }) => `the team ${name}`),
  },
  jobs: {
    channel(job, platform) {
      const { team, member } = z.object({ team: z.string(), member: z.string() }).parse(job);
      return teamOf(platform, team).deliver(member);
    },
  },
  sweep: async (platform) =>
    Promise.all((await teamRegistry(platform).nextSweep()).map((team) => teamOf(platform, team).sweep())),
};
