import { unescape as percentDecoded } from "node:querystring";
import { HoldfastError } from "../../contract/errors.ts";
import { FeedFilter, feedEndpoints } from "../../contract/feed.ts";
import { parseOrThrow } from "../../contract/validation.ts";
import { authenticate, authorize, checkOrigin, type RawRouteHandlers, withoutBlanks } from "../../core/index.ts";
import { feedOf, MAX_LISTENERS } from "./feed-object.ts";

const PROTOCOL = "holdfast";
const BEARER = "bearer.";

export const rawRoutes: RawRouteHandlers = {
  // A browser cannot set a WebSocket's Authorization header, so this route reads the token itself.
  "GET /v1/events": async (req, platform) => {
    const protocols = (req.header("sec-websocket-protocol") ?? "").split(",").map((protocol) => protocol.trim());
    const caller = await authenticate(platform, req.header("authorization") ?? authorizationIn(protocols));
    authorize(caller, feedEndpoints["GET /v1/events"]);

    const filter = parseOrThrow(FeedFilter, withoutBlanks(req.query()));

    await checkOrigin(platform, req.raw);
    if (req.header("upgrade")?.toLowerCase() !== "websocket") {
      throw new HoldfastError("invalid_request", "This is a WebSocket. For plain HTTP, use GET /v1/runs/{id}/events.");
    }

    const url = `https://feed/?${new URLSearchParams({ token_id: caller.id, filter: JSON.stringify(filter) })}`;
    const { webSocket } = await feedOf(platform).fetch(new Request(url, { headers: { upgrade: "websocket" } }));
    if (!webSocket) {
      throw new HoldfastError("too_many_queued", `The feed has ${MAX_LISTENERS} listeners already. Close one first.`);
    }
    const headers = protocols.includes(PROTOCOL) ? { "sec-websocket-protocol": PROTOCOL } : undefined;
    return new Response(null, { status: 101, webSocket, headers });
  },
};

/** A subprotocol cannot hold characters such as `/` and `=`, so a token may come percent-encoded. */
function authorizationIn(protocols: string[]): string | undefined {
  const token = protocols.find((protocol) => protocol.startsWith(BEARER))?.slice(BEARER.length);
  return token && `Bearer ${percentDecoded(token)}`;
}
