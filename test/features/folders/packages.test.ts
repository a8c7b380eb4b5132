import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { describePackages } from "../../../src/cli/packages/describe.ts";
import { addPackage, removePackages, restorePackages, updatePackages } from "../../../src/cli/packages/install.ts";
import { readLocal } from "../../../src/cli/push/compare-folder.ts";
import { pullFolder } from "../../../src/cli/push/pull-folder.ts";
import { pushFolder } from "../../../src/cli/push/push-folder.ts";
import { MODELS, sharedHoldfast } from "../../support/holdfast.ts";
import { uniqueName } from "../../support/names.ts";
import { scratch, writeFiles } from "../../support/scratch.ts";

const holdfast = await sharedHoldfast();

const desk = (host) =>
  `http_tools:\n  reply: {url: "https://${host}/x", headers: {Key: "\${secrets.DESK}"}}\nallow: [reply]\n`;
const KIT = {
  "agents/desk/agent.yaml": desk("desk.example.com"),
  "agents/desk/memory/user_author.md": "The author's own note.",
  "skills/pdf/SKILL.md": "---\nname: pdf\ndescription: Reads PDFs\n---\nOpen it.\r\n",
};

function repository(files) {
  const dir = scratch();
  const git = (...args) =>
    String(
      execFileSync("git", ["-C", dir, "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args]),
    ).trim();
  git("init", "--quiet");
  function commit(changed) {
    writeFiles(dir, changed);
    git("add", "--all");
    git("commit", "--quiet", "--message", "Change");
    return git("rev-parse", "HEAD");
  }
  return { dir, url: pathToFileURL(dir).href, commit, first: commit(files) };
}

test("adding shows the tools, hosts and secrets that a package asks for, and pins its commit", async () => {
  const { url, dir, commit } = repository(KIT);
  symlinkSync("agents/desk/agent.yaml", join(dir, "link"));
  const head = commit({ "a file; with $(odd) name.md": "Text" });
  const cwd = scratch();

  const { stdout } = await holdfast.cli(["add", url, "--as", "kit"], { cwd });
  expect(stdout).toMatch(
    /agent @kit\/agents\/desk\n.*reply \(external_side_effect\)\n +hosts: desk.example.com\n +secrets: DESK\n +unasked: reply/,
  );
  expect(stdout).toContain("skill @kit/skills/pdf");
  expect(JSON.parse(readFileSync(join(cwd, "holdfast.lock"), "utf8")).packages.kit).toMatchObject({
    source: url,
    commit: head,
  });
  expect(existsSync(join(cwd, ".holdfast-packages/kit/link"))).toBe(false);
});

test("a clone gets the pinned commit until an update, which marks what is newly asked for", async () => {
  const { url, commit, first } = repository(KIT);
  const root = scratch();
  await addPackage(root, url, "kit");
  commit({ "agents/desk/agent.yaml": desk("other.example.com") });
  rmSync(join(root, ".holdfast-packages"), { recursive: true });

  expect(await restorePackages(root)).toMatchObject([
    { commit: first, entries: [{ asks: { hosts: ["desk.example.com"] } }, {}] },
  ]);
  expect(describePackages({ items: await updatePackages(root, []) })).toContain(
    "hosts: other.example.com [new]\n    secrets: DESK\n",
  );
  expect(await addPackage(root, `${url}#${first}`, "kit")).toMatchObject({ commit: first });

  await removePackages(root, ["@kit"]);
  expect([await restorePackages(root), existsSync(join(root, ".holdfast-packages/kit"))]).toEqual([[], false]);
});

test("a source that is no package, or a ref that is none, is refused and leaves no lock file", async () => {
  const root = scratch();
  const { url } = repository(KIT);
  await expect(addPackage(root, scratch({ "README.md": "" }), "kit")).rejects.toThrow("not a package");
  await expect(addPackage(root, `${url}#missing`, "kit")).rejects.toThrow("git could not read missing");
  await expect(addPackage(root, `${url}#--help`, "kit")).rejects.toThrow("not a branch");
  await expect(addPackage(root, url, "../up")).rejects.toThrow("is not a valid name");
  expect(existsSync(join(root, "holdfast.lock"))).toBe(false);
});

test("an agent gets its parents' settings and skills but not their memory, and stays whole away from them", async () => {
  const root = scratch({
    "base/agent.yaml": `model: ${MODELS.anthropic}\nextends: "@kit/agents/desk"\n`,
    "child/agent.yaml": 'extends: [../base, "@kit/skills/pdf"]\n',
  });
  await addPackage(root, scratch(KIT), "kit");
  const pair = { client: holdfast.client, agent: uniqueName("child"), dir: join(root, "child") };

  expect((await pushFolder(pair)).changed).toEqual([
    "agent.yaml",
    "inherited/base/agent.yaml",
    "inherited/kit-agents-desk/agent.yaml",
    "inherited/kit-skills-pdf/skills/pdf/SKILL.md",
  ]);
  const { tools } = (await holdfast.http.get(`/v1/agents/${pair.agent}`)).body;
  expect(tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["reply", "load_skill"]));

  const elsewhere = { ...pair, dir: join(scratch(), "child") };
  await pullFolder(elsewhere);
  expect((await pushFolder(elsewhere)).changed).toEqual([]);

  writeFiles(root, { "base/persona/SOUL.md": "Kind." });
  expect((await pushFolder(pair)).changed).toEqual(["inherited/base/persona/SOUL.md"]);
  writeFiles(root, { ".holdfast-packages/kit/skills/pdf/SKILL.md": "Edited" });
  await expect(pushFolder(pair)).rejects.toThrow("does not match holdfast.lock");
});

test("a missing parent, a circle, and a package that extends a folder of its user are refused", async () => {
  const root = scratch({
    "a/agent.yaml": "extends: ../b",
    "b/agent.yaml": "extends: ../a",
    "c/agent.yaml": "extends: ../gone",
  });
  await expect(readLocal(join(root, "a"))).rejects.toThrow("extends itself");
  await expect(readLocal(join(root, "c"))).rejects.toThrow("is not a folder");

  const { entries } = await addPackage(root, scratch({ "agent.yaml": "extends: ../../c" }), "kit");
  expect(entries[0].problem).toContain("outside its package");
});
