import type { Feature } from "../../core/index.ts";
import { keys } from "./config.ts";
import { webFetch } from "./web-fetch.ts";

export const web: Feature = { keys, tools: [webFetch] };

export { isAllowedHost } from "./config.ts";
