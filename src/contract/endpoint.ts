import type * as z from "zod";
import type { Scope } from "./fields.ts";

/** An API route, keyed by "METHOD /path". Defines its validation, OpenAPI entry and client types. */
export interface Endpoint {
  summary: string;
  /** A token needs any one of these scopes, or `admin`. "open" needs no token. */
  scopes: readonly Scope[] | "open";
  /** Concerns the whole deployment, so tokens that are restricted to some agents cannot call it. */
  fleetWide?: true;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The handler reads the body itself, for example to verify a signature. */
  rawBody?: true;
  maxBodyBytes?: number;
  /** The JSON reply. */
  reply?: z.ZodType;
  /** Success statuses. Default: 200. */
  statuses?: readonly (200 | 201 | 202 | 204)[];
  /** The error body, if another protocol defines its shape. */
  error?: z.ZodType;
  /** Bodies that differ from `reply` and `error`, by status. */
  otherReplies?: Record<number, z.ZodType>;
  /** Response media types other than JSON. */
  produces?: readonly string[];
}

export type Endpoints = Record<`${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`, Endpoint>;

/** The names of a route's path parameters. */
export type ParamNames<Route> = Route extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;
