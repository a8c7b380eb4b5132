import pMap from "p-map";
import { describe, expect, test } from "vitest";
import { never, sharedHoldfast } from "../../support/holdfast.ts";

const holdfast = await sharedHoldfast();
const { http, client } = holdfast;
const session = "s";

describe.each([
  ["an agent", ""],
  ["a session", `/sessions/${session}`],
])("deleting %s", (_, path) => {
  const remove = (agent) => http.delete(`/v1/agents/${agent.name}${path}`);

  test("reports its runs as cancelled to their readers, without any content", async () => {
    const agent = await holdfast.agent({}, { hold: never });
    const waited = agent.run("Confidential.", { session });
    await agent.called();
    const [{ id }] = (await http.get(`/v1/agents/${agent.name}/sessions/${session}`)).body.runs;
    const queued = await agent.start("Confidential.", { session });
    const streams = await Promise.all(
      [id, queued.id].map((id) => client.raw("GET /v1/runs/{id}/events", { params: { id } })),
    );
    await remove(agent);

    for (const stream of streams) {
      const text = await stream.text();
      expect(text).toMatch(/event: run\.ended\ndata: .*"status":"cancelled".*\n\n$/);
      expect(text).not.toContain("Confidential");
    }
    expect(await waited).toMatchObject({ status: "cancelled", input: "", cost_estimated: true });
    for (const more of ["", "/events"]) expect((await http.get(`/v1/runs/${id}${more}`)).status).toBe(404);
  });

  test("lists all of its queued runs as cancelled", async () => {
    const agent = await holdfast.agent();
    await http.post(`/v1/agents/${agent.name}/pause`);
    await pMap(Array(210), () => agent.start("Later.", { session }), { concurrency: 10 });
    const count = async (status) =>
      (await holdfast.list(`/v1/runs?agent=${agent.name}&status=${status}&limit=500`)).length;
    await expect.poll(() => count("queued")).toBe(210);
    await remove(agent);
    await expect.poll(() => count("cancelled")).toBe(210);
  });
});
