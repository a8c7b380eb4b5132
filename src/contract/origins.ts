import * as z from "zod";
import { HttpUrl } from "./fields.ts";

const Origin = HttpUrl.regex(
  /^https?:\/\/[^/\\?#*@\s]+\/?$/i,
  "an origin is a scheme and a host, with no path and no wildcard, such as https://holdfast.pages.dev",
);

/** `allowed_origins`, in the settings. */
export const AllowedOrigins = z
  .array(Origin)
  .max(20)
  .default([])
  .describe("Other origins whose pages may call this API, such as the dashboard's on Pages");
