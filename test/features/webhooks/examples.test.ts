import { expect, test } from "vitest";
import { exampleFile, pushExample } from "../../support/example.ts";
import { sharedHoldfast } from "../../support/holdfast.ts";
import { sign } from "./sender.ts";

const holdfast = await sharedHoldfast();
const setSecret = (name, value) =>
  holdfast.client.request("PUT /v1/secrets/{name}", { params: { name }, body: { value } });

async function deliver(path, scheme, event) {
  const { text, headers } = await sign(scheme, JSON.stringify(event), { keys: ["signing key"] });
  return (await holdfast.http.post(`/hooks/${path}`, text, { headers, token: null })).body.run_id;
}

test("the issue triager labels the issue that was opened, once that is approved", async () => {
  const github = await holdfast.receiver({ body: [{ name: "bug" }] });
  await Promise.all([setSecret("GITHUB_WEBHOOK_SECRET", "signing key"), setSecret("GITHUB_TOKEN", "github-token")]);
  expect((await pushExample(holdfast, "issue-triager", github.url)).diagnostics).toEqual([]);
  const opened = JSON.parse(exampleFile("issue-triager/samples/opened.json"));

  expect(await deliver("issue-triager/issues", "github", { ...opened, action: "labeled" })).toBeNull();
  const run = await deliver("issue-triager/issues", "github", opened);
  const { id } = await holdfast.seen(run, "approval.requested");
  await holdfast.http.post(`/v1/approvals/${id}`, { decision: "approve" });

  expect(await holdfast.ended(run)).toMatchObject({ status: "succeeded", session: "example/widgets#42" });
  expect(github.hits).toMatchObject([
    {
      path: "/repos/example/widgets/issues/42/labels",
      headers: { authorization: "Bearer github-token" },
      text: '{"labels":["bug"]}',
    },
  ]);
});

test("the Slack assistant answers in the thread that is its session, and fails if Slack refuses", async () => {
  const slack = await holdfast.receiver(({ body }) => ({ body: { ok: body.channel === "C0GENERAL" } }));
  await Promise.all([setSecret("SLACK_SIGNING_SECRET", "signing key"), setSecret("SLACK_BOT_TOKEN", "slack-token")]);
  expect((await pushExample(holdfast, "slack-assistant", slack.url)).diagnostics).toEqual([]);
  const mention = JSON.parse(exampleFile("slack-assistant/samples/mention.json"));
  const say = (event_id, changes) =>
    deliver("slack-assistant/events", "slack", { ...mention, event_id, event: { ...mention.event, ...changes } });
  const { channel, ts: thread_ts } = mention.event;

  const first = await holdfast.ended(await say("Ev1", {}));
  const second = await holdfast.ended(await say("Ev2", { thread_ts, ts: "1790000009.000200", text: "Thanks!" }));
  expect([first, second]).toMatchObject(Array(2).fill({ status: "succeeded", session: `${channel}-${thread_ts}` }));
  expect(slack.hits).toMatchObject([
    { path: "/api/chat.postMessage", body: { channel, thread_ts } },
    { body: { channel, thread_ts, text: "You are welcome." } },
  ]);

  expect(await say("Ev3", { bot_id: "B0OTHER" })).toBeNull();
  expect((await holdfast.ended(await say("Ev4", { channel: "C0CLOSED" }))).error.code).toBe("review_rejected");
});
