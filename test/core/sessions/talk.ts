import { expect } from "vitest";

export const saidTo = ({ messages }) => messages.map(({ text }) => text).join("\n");

export const isSummary = ({ system }) => system.startsWith("You write the record");

export const sessionPath = (agent, name, more = "") =>
  `/v1/agents/${agent.name}/sessions/${encodeURIComponent(name)}${more}`;

export const steer = ({ http }, run, input) => http.post(`/v1/runs/${run.id}/messages`, { input });

/** The data of a run's `compacted` events. */
export const compactionsOf = async (holdfast, run) =>
  (await holdfast.events(run)).flatMap(({ event, data }) => (event === "compacted" ? data : []));

/** What `GET /v1/runs/{id}/calls` shows for these runs is what the provider got. */
export async function expectExactRecord(holdfast, runs, calls) {
  const recorded = await Promise.all(runs.map(({ id }) => holdfast.list(`/v1/runs/${id}/calls`)));
  expect(recorded.flat().map(({ request }) => request)).toEqual(calls.map(({ body }) => body));
}
