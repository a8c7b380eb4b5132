import { expect, test, vi } from "vitest";
import { createAssets } from "../../src/cli/dev/assets.ts";
import { startHoldfast } from "../support/holdfast.ts";
import { scratch } from "../support/scratch.ts";

test("only pages of the listed origins may read the API's replies, refusals included", async () => {
  const { http } = await startHoldfast({ settings: { allowed_origins: ["https://Dash.example/"] } });
  const from = (origin, token?) => ({ headers: { origin }, token });
  const allowedBy = ({ status, headers }) => [status, headers.get("access-control-allow-origin")];
  const preflight = (origin) => http.send("OPTIONS", "/v1/me", undefined, from(origin, null));

  expect(allowedBy(await preflight("https://dash.example"))).toEqual([204, "https://dash.example"]);
  const asking = { origin: "https://dash.example", "access-control-request-headers": "mcp-protocol-version" };
  const { headers } = await http.send("OPTIONS", "/mcp", undefined, { headers: asking, token: null });
  expect(headers.get("access-control-allow-headers")).toBe("mcp-protocol-version");
  expect(allowedBy(await http.get("/v1/me", from("https://dash.example")))).toEqual([200, "https://dash.example"]);
  expect(allowedBy(await http.get("/v1/me", from("https://dash.example", "x")))).toEqual([401, "https://dash.example"]);
  for (const origin of ["https://dash.example.org", "http://dash.example", "null"]) {
    expect(allowedBy(await preflight(origin))).toEqual([403, null]);
    expect(allowedBy(await http.get("/v1/me", from(origin)))).toEqual([200, null]);
  }

  for (const origin of ["https://dash.example/app", "https://*.example", "*"]) {
    expect((await http.patch("/v1/settings", { allowed_origins: [origin] })).status).toBe(400);
  }
  await http.patch("/v1/settings", { allowed_origins: [] });
  expect((await preflight("https://dash.example")).status).toBe(403);
  expect((await http.get("/", { token: null })).headers.get("location")).toBe("/app/");
});

test("a build that fails is explained at the page and on the console, and tried again on a reload", async () => {
  const folder = scratch({ "index.html": "<p>Built</p>" });
  const assets = createAssets(vi.fn().mockRejectedValueOnce(new Error("Run npm ci.")).mockResolvedValue(folder));
  const get = (path) => assets(new Request(`http://assets${path}`));
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValueOnce(true);

  const failed = await get("/index.html");
  expect([failed.status, await failed.text()]).toEqual([503, "Run npm ci."]);
  expect(stderr).toHaveBeenCalledWith("Run npm ci.\n");
  expect(await (await get("/index.html")).text()).toBe("<p>Built</p>");
  expect((await get("/app/assets/gone.js")).status).toBe(404);
});
