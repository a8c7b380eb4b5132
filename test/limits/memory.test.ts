import { expect, test, vi } from "vitest";
import { startHoldfast } from "../support/holdfast.ts";

// The heap that an isolate has on Cloudflare.
vi.stubEnv("MINIFLARE_WORKERD_V8_FLAGS", "--max-old-space-size=128");
const holdfast = await startHoldfast();
vi.unstubAllEnvs();
const { http } = holdfast;
const agent = await holdfast.agent();
const url = `/v1/agents/${agent.name}`;

test("forty photos that are uploaded at once are all accepted", async () => {
  const png = Buffer.concat([Buffer.from("89504e470d0a1a0a0000000d49484452", "hex"), Buffer.alloc(3_000_000)]);
  const attachments = [{ media_type: "image/png", base64: png.toString("base64") }];
  const body = JSON.stringify({ input: "Look.", attachments, wait_s: 0 });
  await http.post(`${url}/pause`);
  const replies = await Promise.all(Array.from({ length: 40 }, () => http.post(`${url}/runs`, body)));
  expect(replies.map(({ status }) => status)).toEqual(Array(40).fill(202));
});

test.each([
  ["millions of empty objects", () => `{"files":[${"{},".repeat(4_000_000)}{}]}`, "JSON values"],
  ["half a million bad files", () => ({ files: { ...Array(490_000).fill(1) } }), "keys"],
  ["an index of millions of lines", () => ({ files: { "memory/INDEX.md": "a\n".repeat(5_000_000) } }), "lines"],
])("a commit with %s is refused", async (_, body, cause) => {
  const { error } = (await http.post(`${url}/commits`, body())).body;
  expect(error).toMatchObject({ code: "too_large", message: expect.stringContaining(cause) });
});

test("commas inside a text are not counted as values", async () => {
  expect((await http.post(`${url}/commits`, { files: { "raw/a.csv": '",'.repeat(600_000) } })).status).toBe(201);
});
