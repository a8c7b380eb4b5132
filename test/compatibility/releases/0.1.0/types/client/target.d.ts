import type { Route } from "../contract/routes.ts";
import type { RequestParts } from "./types.ts";
/** A route's method, and its path and query with the given values encoded. */
export declare function targetOf(route: Route, { params, query }: RequestParts): {
    method: string;
    path: string;
};
