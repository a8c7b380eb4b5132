import type * as z from "zod";
import type { Scope } from "./fields.ts";

/** One route of the API, keyed by "METHOD /path". It gives the validation, the OpenAPI entry and the client's types. */
export interface Endpoint {
  summary: string;
  /** Any one of these lets a token in, as does `admin`. "open" needs no token. */
  scopes: readonly Scope[] | "open";
  /** About the whole deployment, so closed to tokens that are confined to some agents. */
  fleetWide?: true;
  query?: z.ZodObject;
  body?: z.ZodType;
  /** The handler reads the body itself, as a signature needs. */
  rawBody?: true;
  maxBodyBytes?: number;
  /** The JSON reply. */
  reply?: z.ZodType;
  /** The statuses of success; 200 unless given. */
  statuses?: readonly (200 | 201 | 202 | 204)[];
  /** The body of an error, where another protocol sets its shape. */
  error?: z.ZodType;
  /** Bodies that differ from `reply` and `error`, by status. */
  otherReplies?: Record<number, z.ZodType>;
  /** Media types other than JSON that it can answer with. */
  produces?: readonly string[];
}

export type Endpoints = Record<`${"GET" | "POST" | "PUT" | "PATCH" | "DELETE"} /${string}`, Endpoint>;

/** The names in braces in a route. */
export type ParamNames<Route> = Route extends `${string}{${infer Name}}${infer Rest}` ? Name | ParamNames<Rest> : never;
