/** The stream behind `dkimVerify`, for which the package has no types. */
declare module "mailauth/lib/dkim/dkim-verifier.js" {
  import { Writable } from "node:stream";
  import type { DKIMResult, DKIMVerifyOptions } from "mailauth";

  export interface Signature {
    algorithm: string;
    hashAlgo: string;
  }

  export class DkimVerifier extends Writable {
    constructor(options: DKIMVerifyOptions);
    /** Complete once the stream has finished. */
    results: DKIMResult[];
    verifySignature(signature: Signature, fallback?: boolean): Promise<DKIMResult>;
  }
}
