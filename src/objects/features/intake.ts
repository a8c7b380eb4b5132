import { type BlobDeletion, deleteBlobs } from "../../storage/blobs.ts";
import { createIntake, type Intake } from "../../triggers/deliveries/intake.ts";
import type { Kit } from "./kit.ts";

const intakes = new WeakMap<Kit, Intake>();

/** One for an agent, since its webhooks and its email write to the same log. */
export function intakeOf(kit: Kit): Intake {
  const intake = intakes.get(kit) ?? wireIntake(kit);
  intakes.set(kit, intake);
  return intake;
}

function wireIntake({ env, runtime, outbox }: Kit): Intake {
  const deletions = outbox.route<BlobDeletion>("delivery-bodies", async (all) => {
    for (const deletion of all) await deleteBlobs(env.BLOBS, deletion);
  });
  return createIntake({ runtime, discard: deletions.add });
}
