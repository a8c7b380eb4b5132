import { RpcTarget } from "cloudflare:workers";
import { LIMITS } from "../../contract/limits.ts";
import { fleetOf, notifierOf, runnerOf } from "../../worker/env.ts";
import type { Kit } from "../../worker/wiring/kit.ts";
import type { SchedulesRpc } from "../schedules/index.ts";
import { type AgentDeps, examineAgent } from "./agent.ts";

const ALL = { limit: LIMITS.pageSize };

export class DoctorRpc extends RpcTarget {
  readonly #patient: AgentDeps;

  constructor(patient: AgentDeps) {
    super();
    this.#patient = patient;
  }

  examine(skip: "mcp" | undefined) {
    return examineAgent(this.#patient, skip);
  }
}

export function wireDoctor({ env, runtime, outbox }: Kit, schedules: SchedulesRpc): DoctorRpc {
  return new DoctorRpc({
    runtime,
    outbox,
    accounts: (agent) => fleetOf(env).budget(agent),
    findFailing: (destinations) => notifierOf(env).failing(destinations),
    schedules: () => schedules.list(ALL).items,
    existing: async (names) => (await fleetOf(env).listAgents(ALL, names)).items.map(({ name }) => name),
    standingOf: (runner) => runnerOf(env, runner).standing(runtime.agent),
  });
}
