import { expect, test } from "vitest";
import { candidatesOf, shortcutOf } from "../../../src/features/goals/choose-agent.ts";

const agent = (name, more = {}) => ({ name, description: "Works", keywords: [], model: "a/b", paused: false, ...more });
const team = [
  agent("research", { keywords: ["read", "Café", "поиск"] }),
  agent("ops", { keywords: ["clean up", "c++"] }),
];

test.each([
  ["Read this.", "research"],
  ["Find a CAFE\u0301!", "research"],
  ["Нужен ПОИСК", "research"],
  ["Please clean\r\n up", "ops"],
  ["Build the C++ part", "ops"],
  ["It is already done", undefined],
  ["Cafés and поисковик", undefined],
  ["Read it and clean up", undefined],
])("by whole words, %j goes to %s", (input, expected) => {
  expect(shortcutOf(input, team)?.agent).toBe(expected);
});

test("the coordinator, paused agents and agents without a description are skipped, unless none has one or they are named", () => {
  const [bare, paused] = [agent("bare", { description: "" }), agent("paused", { paused: true })];
  const all = [agent("goals"), bare, paused, ...team];
  expect(candidatesOf(all, undefined)).toEqual(team);
  expect(candidatesOf([bare, paused], undefined)).toEqual([bare]);
  expect(candidatesOf(all, ["paused", "bare"])).toEqual([bare, paused]);
  expect(() => candidatesOf(all, ["goals"])).toThrow("no agent goals");
  expect(() => candidatesOf([paused], undefined)).toThrow("No agent can take a goal");
});
