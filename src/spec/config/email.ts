import { z } from "zod";

export const Email = z.strictObject({}).optional();
