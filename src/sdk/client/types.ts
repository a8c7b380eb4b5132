import type * as z from "zod";
import type { ParamNames } from "../../contract/endpoint.ts";
import type { Page } from "../../contract/fields.ts";
import type { Route, Routes } from "../../contract/routes.ts";

type Params<R extends Route> = [ParamNames<R>] extends [never]
  ? { params?: never }
  : { params: Record<ParamNames<R>, string> };

// Query schemas coerce their input, so only the output type is useful to a caller.
type Query<R extends Route> = Routes[R] extends { query: infer Schema }
  ? { query?: Partial<z.output<Schema>> }
  : { query?: never };

type Body<R extends Route> = Routes[R] extends { body: infer Schema } ? { body: z.input<Schema> } : { body?: never };

/** The options of any request. `RequestOptions` narrows them by route. */
export interface RequestParts {
  params?: Record<string, string>;
  query?: object;
  body?: unknown;
  /** The body, for a route that takes raw bytes instead of JSON. */
  bytes?: Uint8Array;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export type RequestOptions<R extends Route> = RequestParts & Params<R> & Query<R> & Body<R>;

/** The options are optional for a route that has no parameters and no body. */
export type RequestArguments<R extends Route> =
  Record<never, never> extends RequestOptions<R> ? [options?: RequestOptions<R>] : [options: RequestOptions<R>];

export type Reply<R extends Route> = Routes[R] extends { reply: infer Schema } ? z.output<Schema> : never;
export type Item<R extends Route> = Reply<R> extends Page<infer Entry> ? Entry : never;

export type JsonRoute = { [R in Route]: Routes[R] extends { reply: unknown } ? R : never }[Route];
export type ListRoute = { [R in JsonRoute]: Reply<R> extends Page<unknown> ? R : never }[JsonRoute];
