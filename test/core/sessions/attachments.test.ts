import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { MODELS, sharedHoldfast } from "../../support/holdfast.ts";
import { compactionsOf, expectExactRecord, saidTo, sessionPath } from "./talk.ts";

const holdfast = await sharedHoldfast();
const session = "s";
const image = (bytes = 300) => ({ media_type: "image/png", base64: randomBytes(bytes).toString("base64") });

function pdf(pages) {
  const kids = Array.from({ length: pages }, (_, index) => index + 3);
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    `<</Type/Pages/Count ${pages}/Kids[${kids.map((kid) => `${kid} 0 R`).join(" ")}]>>`,
    ...kids.map(() => "<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]>>"),
  ];
  const text = `%PDF-1.4\n${objects.map((body, index) => `${index + 1} 0 obj\n${body}\nendobj\n`).join("")}trailer\n<</Root 1 0 R>>\n%%EOF`;
  return { media_type: "application/pdf", base64: Buffer.from(text).toString("base64") };
}

test("an image and a PDF reach each protocol, stay in their session and its fork, and reach no other", async () => {
  const agent = await holdfast.agent();
  const attachments = [image(), pdf(2)];
  const runs = [await agent.run("Look.", { session, attachments })];
  await holdfast.http.post(sessionPath(agent, session, "/fork"), { name: "side" });
  runs.push(await agent.run("Again.", { session, model: MODELS["openai-responses"] }));
  await expectExactRecord(holdfast, runs, agent.calls);
  const stored = await holdfast.http.get(`/v1/runs/${runs[0].id}/attachments/0`);
  expect([stored.bytes.toString("base64"), runs[0].attachments[0]]).toEqual([
    attachments[0].base64,
    { media_type: "image/png", size: 300 },
  ]);

  await holdfast.http.delete(sessionPath(agent, session));
  await agent.run("Again.", { session: "side", model: MODELS["openai-chat"] });
  await agent.run("And you?", { session });
  const seen = agent.calls.map(({ text }) => attachments.filter(({ base64 }) => text.includes(base64)).length);
  expect(seen).toEqual([2, 2, 2, 0]);
  expect(await holdfast.list(`/v1/agents/${agent.name}/files`)).toHaveLength(1);
});

test("the hold covers what media can cost, by the picture and the page and not by the byte", async () => {
  const agent = await holdfast.agent(
    { max_output_tokens: 100 },
    { text: "OK.", usage: { fresh: 0, cacheWrite: 16_000 } },
  );
  const heldFor = async (attachments) => {
    const [call] = await holdfast.list(`/v1/runs/${(await agent.run("Look.", { attachments })).id}/calls`);
    expect(call.cost_usd).toBeLessThanOrEqual(call.held_usd);
    return call.held_usd;
  };
  const [small, large, pages] = [
    await heldFor([image(10)]),
    await heldFor([image(2_000_000)]),
    await heldFor([pdf(4)]),
  ];
  expect(large).toBeCloseTo(small, 4);
  expect(pages / small).toBeGreaterThan(3);
  expect(pages / small).toBeLessThan(4.1);
});

test("a model that accepts no media can continue a session that had some", async () => {
  const agent = await holdfast.agent();
  const attachments = [image()];
  await agent.run("Look.", { session, attachments });
  agent.reply(({ text }) =>
    text.includes(attachments[0].base64) ? { error: { status: 400, message: "no images" } } : "Fine.",
  );
  expect((await agent.run("Well?", { session, model: MODELS["openai-chat"] })).output).toBe("Fine.");
  expect(saidTo(agent.calls.at(-1))).toMatch(/Look\..*no longer shown/s);
});

test("older attachments are dropped when a request would have too many", async () => {
  const agent = await holdfast.agent();
  const dozen = () => ({ session, attachments: Array.from({ length: 12 }, () => image()) });
  await agent.run("These.", dozen());
  expect(await compactionsOf(holdfast, await agent.run("And these.", dozen()))).toMatchObject([{ method: "cleared" }]);
  expect(agent.calls[1].text.match(/"type":"image"/g)).toHaveLength(12);
});

test("wrapped base64 is the same attachment, also to an Idempotency-Key", async () => {
  const agent = await holdfast.agent();
  const { base64 } = image();
  const post = (attachment) =>
    holdfast.http.post(
      `/v1/agents/${agent.name}/runs`,
      { input: "Look.", attachments: [attachment] },
      { headers: { "idempotency-key": "k" } },
    );
  const first = await post({ media_type: "IMAGE/PNG", base64: base64.replace(/.{76}/g, "$&\r\n") });
  expect((await post({ media_type: "image/png", base64 })).body.id).toBe(first.body.id);
  expect((await post(image())).status).toBe(409);
});

test("what no provider would take is refused, with the cause", async () => {
  const agent = await holdfast.agent();
  for (const [attachment, cause] of [
    [{ ...image(), media_type: "image/tiff" }, /image\/png/],
    [{ ...image(), base64: "data:image/png;base64,AAAA" }, /must be base64/],
    [image(4_000_000), /3\.75 MiB/],
    [pdf(101), /100 pages/],
  ]) {
    const { body } = await holdfast.http.post(`/v1/agents/${agent.name}/runs`, {
      input: "Look.",
      attachments: [attachment],
    });
    expect(body.error.message).toMatch(cause);
  }
  expect(agent.calls).toEqual([]);
});

test("an attachment never lowers the hold of an agent whose window is wider than its model's listed one", async () => {
  const config = { model: MODELS["openai-responses"], context_window: 1_000_000 };
  const agent = await holdfast.agent(config, { text: "OK.", usage: { fresh: 200_000 } });
  const run = await agent.run("word ".repeat(50_000), { attachments: [image()] });
  const [call] = await holdfast.list(`/v1/runs/${run.id}/calls`);
  expect(call.status).toBe("answered");
  expect(call.cost_usd).toBeLessThanOrEqual(call.held_usd);
});

const startingWith = (signature, media_type, size = 40) => ({
  media_type,
  base64: Buffer.concat([Buffer.from(signature, "latin1"), Buffer.alloc(size)]).toString("base64"),
});

test("a file under the wrong media type is relabelled by its bytes", async () => {
  const agent = await holdfast.agent();
  const attachments = [
    startingWith("\xff\xd8\xff\xe1", "image/png"),
    startingWith("\x89PNG\r\n\x1a\n", "image/jpg"),
    startingWith("GIF89a", "application/pdf"),
    startingWith("RIFF\0\0\0\0WEBPVP8 ", "image/jpeg"),
    { ...pdf(1), media_type: "image/png" },
  ];
  const types = ["image/jpeg", "image/png", "image/gif", "image/webp", "application/pdf"];
  expect((await agent.run("Look.", { attachments })).attachments.map(({ media_type }) => media_type)).toEqual(types);
  expect(agent.calls[0].text.match(/(?<="media_type":")[^"]+/g)).toEqual(types);
});

test.each([
  ["image/heif", startingWith("\0\0\0\x18ftypheic", "image/jpeg")],
  ["image/avif", startingWith("\0\0\0\x1cftypavif", "image/jpeg")],
  ["image/tiff", startingWith("II*\0", "image/png")],
  ["3.75 MiB", startingWith("GIF89a", "application/pdf", 4_000_000)],
])("a mislabelled file that no provider takes is refused, naming %s", async (cause, attachment) => {
  const agent = await holdfast.agent();
  await expect(agent.run("Look.", { attachments: [attachment] })).rejects.toThrow(cause);
  expect(agent.calls).toEqual([]);
});
