import { z } from "zod";
import { HttpUrl } from "./fields.ts";

/** `allowed_origins`, in the settings. */
export const AllowedOrigins = z.array(HttpUrl).max(20).default([]);
