import { expect, test } from "vitest";
import { errorsOf, specOf, withYaml } from "../../config/folder.ts";

const folderWith = (keys) => withYaml(`schedules:\n  tick: {${keys}}`);

test.each([
  ["input: Go.", /:3: .*exactly one of/],
  ["cron: '* * * * *', every: 5m", /exactly one of/],
  ["cron: '0 7 * *'", /:3: .*schedules.tick.cron.*write minute, hour/],
  ["cron: '0 0 7 * * * 2030'", /write minute, hour/],
  ["cron: '0 25 * * *'", /hour/],
  ["cron: '0 7 * * 8'", /8/],
  ["cron: '0 0 30 2 *'", /never fire/],
  ["cron: '2030-01-01T09:00:00'", /write minute, hour/],
  ["cron: '@reboot'", /reboot/],
  ["cron: ''", /write minute, hour/],
  ["every: 15", /such as 15m/],
  ["every: 1M", /such as 15m/],
  ["every: 1.5h", /such as 15m/],
  ["every: 0s", /from 1s/],
  ["every: 400d", /to 366d/],
  ["at: 2030-02-30 09:00", /real date/],
  ["at: 2030-02-03", /and a time/],
  ["every: 1h, timezone: Paris", /IANA/],
  ["every: 1h, overlap: wait", /skip/],
  ["every: 1h, timzone: UTC", /did you mean `timezone`/],
  ["every: 1h, session: 'brief-{{date}}'", /no template/],
  ["every: 1h, heartbeat: example.com", /whole URL/],
])("{%s} is refused", (keys, error) => expect(errorsOf(folderWith(keys))).toMatch(error));

test.each([
  "cron: '0 7 * * MON-FRI'",
  "cron: '@hourly'",
  "cron: '0  7\t* * *'",
  "every: 1h 30m",
  "at: 2030-01-31T09:00:00Z",
])("{%s} is accepted", (keys) =>
  expect(specOf(folderWith(keys)).schedules).toMatchObject({ tick: { timezone: "UTC", overlap: "skip" } }),
);
