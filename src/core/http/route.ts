import type { HonoRequest } from "hono";
import type * as z from "zod";
import type { Caller } from "../../contract/access.ts";
import type { ParamNames } from "../../contract/endpoint.ts";
import type { ErrorObject } from "../../contract/fields.ts";
import type { Route, Routes } from "../../contract/routes.ts";
import type { Platform } from "../platform.ts";

type Parsed<R extends Route, Part extends "query" | "body" | "reply"> =
  Routes[R] extends Record<Part, z.ZodType> ? z.output<Routes[R][Part]> : never;

/** A request that has passed its endpoint's scopes, limits and schemas. */
export interface ValidRequest<R extends Route> {
  params: Record<ParamNames<R>, string>;
  query: Parsed<R, "query">;
  body: Parsed<R, "body">;
  caller: Caller;
}

export interface CallContext {
  caller: Caller;
  platform: Platform;
  req: HonoRequest;
}

export interface Call<R extends Route> extends ValidRequest<R>, CallContext {}

type MaybePromise<Value> = Value | Promise<Value>;

/** Handlers in the Worker, by endpoint of the contract. A plain value is sent as JSON, with the endpoint's first status. */
export type RouteHandlers = { [R in Route]?: (call: Call<R>) => MaybePromise<Parsed<R, "reply"> | Response> };

/** Handlers that run inside the agent that `{agent}` names, or else inside the one that owns `{id}`. */
export type AgentRouteHandlers<Host> = {
  [R in Route]?: (host: Host, request: ValidRequest<R>) => MaybePromise<Parsed<R, "reply">>;
};

/** Handlers that authenticate and validate for themselves, by "METHOD /path". */
export type RawRouteHandlers = Record<string, (req: HonoRequest, platform: Platform) => MaybePromise<Response>>;

export const DELETED = { deleted: true } as const;

/** `?agent=&status=` filters nothing. */
export const withoutBlanks = (query: Record<string, string | undefined>) =>
  Object.fromEntries(Object.entries(query).filter(([, value]) => value !== ""));

/** Stops a browser from rendering an agent's output as a page of this origin. */
export const asDownload = (bytes: Uint8Array | ReadableStream<Uint8Array>, type: string) =>
  new Response(bytes, { headers: { "content-type": type, "x-content-type-options": "nosniff" } });

/** What a feature's routes.ts exports. */
export interface RouteModule {
  routes?: RouteHandlers;
  rawRoutes?: RawRouteHandlers;
  /** By path pattern: the reply for an error, where another protocol sets its shape. */
  errorFormats?: Record<string, (error: ErrorObject) => Response>;
}
