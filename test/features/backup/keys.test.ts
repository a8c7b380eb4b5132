import { expect, test } from "vitest";
import { decrypt, deriveKey } from "../../../src/core/auth/encryption.ts";
import { createHandle } from "../../support/handle.ts";
import { startLauncher } from "../../support/launcher.ts";

test("the key is changed step by step, and at each step the keys before and after it decrypt the secret", async ({
  onTestFinished,
}) => {
  const env = { HOLDFAST_ADMIN_TOKEN: "admin", HOLDFAST_SECRET_KEY: "old" };
  const launcher = await startLauncher({ env });
  onTestFinished(launcher.stop);
  const { http, cli } = createHandle({ ...launcher, adminToken: "admin" });
  async function deploy(changes) {
    Object.assign(env, changes);
    await launcher.kill();
    await launcher.start();
  }
  const diagnosis = async () => (await http.get("/v1/doctor")).body.items.find(({ check }) => check === "keys");
  async function keysThatOpen() {
    const { tables } = (await http.get("/v1/backup/pages?store=ledger")).body;
    const { columns, rows } = tables.find(({ name }) => name === "secrets");
    const opens = async (key) =>
      (await decrypt("DESK", rows[0][columns.indexOf("sealed")], [await deriveKey(key)]))?.value;
    return { old: await opens("old"), new: await opens("new") };
  }
  await http.put("/v1/secrets/DESK", { value: "marzipan" });

  await deploy({ HOLDFAST_SECOND_SECRET_KEY: "new" });
  expect(await diagnosis()).toMatchObject({ status: "warn", message: "Not yet under both keys: DESK." });
  expect((await cli(["secrets", "rotate"])).stdout).toContain("Either key now decrypts every secret");
  expect(await keysThatOpen()).toEqual({ old: "marzipan", new: "marzipan" });
  expect((await http.post("/v1/secrets/rotate")).body).toMatchObject({ keys: 2, encrypted: 0 });

  await deploy({ HOLDFAST_SECRET_KEY: "new", HOLDFAST_SECOND_SECRET_KEY: "" });
  expect(await diagnosis()).toMatchObject({ status: "warn", message: "Still under a former key too: DESK." });
  expect(JSON.parse((await cli(["secrets", "rotate", "--json"])).stdout)).toEqual({
    keys: 1,
    encrypted: 1,
    unreadable: [],
  });
  expect(await keysThatOpen()).toEqual({ old: undefined, new: "marzipan" });
  expect(await diagnosis()).toMatchObject({ status: "pass" });
});
