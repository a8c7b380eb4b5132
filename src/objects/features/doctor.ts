import { RpcTarget } from "cloudflare:workers";
import { LIMITS } from "../../contract/limits.ts";
import { examineAgent, type Patient } from "../../doctor/agent.ts";
import { fleetOf, notifierOf, runnerOf } from "../env.ts";
import type { Kit } from "./kit.ts";
import type { SchedulesRpc } from "./schedules.ts";

const ALL = { limit: LIMITS.pageSize };

export class DoctorRpc extends RpcTarget {
  readonly #patient: Patient;

  constructor(patient: Patient) {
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
