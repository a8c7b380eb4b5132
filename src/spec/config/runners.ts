import { z } from "zod";

export const Runners = z.record(z.string(), z.strictObject({})).default({});
