import { expect, test } from "vitest";
import { MODELS, startFaultyHoldfast } from "../../support/holdfast.ts";

test("an upload outlives a crash, and one that is abandoned expires, even if it never created its agent", async () => {
  const holdfast = await startFaultyHoldfast();
  const { http } = holdfast;
  async function begun(agent) {
    const path = `/v1/agents/${agent}/uploads/${(await http.post(`/v1/agents/${agent}/uploads`)).body.id}`;
    await http.post(`${path}/files`, { files: { "agent.yaml": `model: ${MODELS.anthropic}`, "raw/a.bin": "Bytes" } });
    return path;
  }
  const [kept, forgotten] = [await begun("kept"), await begun("forgotten")];

  await holdfast.restart();
  expect((await http.post(`${kept}/commit`)).status).toBe(201);

  await holdfast.setClock(new Date(Date.now() + 2 * 3_600_000).toISOString());
  await http.post("/v1/agents/forgotten/uploads");
  expect((await http.post(`${forgotten}/commit`)).status).toBe(404);
  expect((await http.get("/v1/agents/kept/files/raw/a.bin")).text).toBe("Bytes");
});
