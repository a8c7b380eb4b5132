import { expect, test, vi } from "vitest";
import { eventStream, overOneRpcSession } from "../../src/core/http/event-stream.ts";

test("a stream of more pages than a request has subrequests opens one session with its agent", async () => {
  const pageAfter = ({ after }) => ({
    events: [{ id: after + 1, event: "text.delta", data: { text: "a" } }],
    next: after + 1,
    ended: after === 1499,
  });
  const open = vi.fn(async () => pageAfter);
  const text = await eventStream(pageAfter({ after: 0 }), overOneRpcSession(open)).text();
  expect(text.match(/^id: /gm)).toHaveLength(1500);
  expect(open).toHaveBeenCalledOnce();
});
