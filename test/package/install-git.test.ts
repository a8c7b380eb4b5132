// npm clones a git URL, and builds the package by a route of its own. What it holds is tested in install.test.ts.
import { expect, test } from "vitest";
import { useProject } from "./project.ts";

const project = useProject("git");

test("`init`, `push` and `run` work against `dev`", async () => {
  await project.succeed("npx holdfast init triage");
  await project.succeed("npx holdfast push triage");

  expect(await project.succeed("npx holdfast run triage Hello")).toContain("You said: Hello");
});

test("the dashboard is served built", async () => {
  const page = await (await fetch(`${project.url}/app/`)).text();
  const script = await fetch(project.url + /src="([^"]+\.js)"/.exec(page)[1]);

  expect(script.headers.get("content-type")).toContain("javascript");
});
