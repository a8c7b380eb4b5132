import { AsyncLocalStorage } from "node:async_hooks";
import { getDocumentProxy } from "unpdf";
import { HoldfastError } from "../../../contract/errors.ts";
import { KIB, MIB } from "../../../contract/limits.ts";

// PDF.js has no limit on what a stream inflates to or how often it is read, and does not export the classes that do that.
// Checking the file first would not do, since streams can be encrypted. So this finds those classes, and meters them.

/** The bytes that PDF.js may inflate and read, in all. */
const BASE_WORK = 8 * MIB;
const WORK_PER_FILE_BYTE = 64;
const MAX_WORK = 256 * MIB;
const MAX_STREAM_BYTES = 32 * MIB;
/** Each saved graphics state makes the next slower. Real files nest a few dozen. */
const MAX_SAVED_STATES = 1000;
/** Opening a stream, such as a form that a page draws, takes about as long as reading this much. */
const WORK_PER_STREAM = 256;
const BYTES_PER_COUNT = 16 * KIB;

const meters = new AsyncLocalStorage<{ workLeft: number }>();
let installed: Promise<void> | undefined;

const tooComplex = () =>
  new HoldfastError(
    "too_large",
    "The PDF unpacks to far more than its size, or cannot be read safely. Print it to a new PDF, or split it.",
  );

/** Runs `read`, which uses PDF.js on a file of that size. Throws `too_large` once that has done too much work. */
export async function withPdfMeter<Result>(size: number, read: () => Promise<Result>): Promise<Result> {
  installed ??= findClasses().then(meterClasses);
  await installed;
  const meter = { workLeft: Math.min(MAX_WORK, BASE_WORK + WORK_PER_FILE_BYTE * size) };
  // PDF.js swallows some errors and wraps the others.
  return meters.run(meter, read).finally(() => {
    if (meter.workLeft < 0) throw tooComplex();
  });
}

function spend(work: number): void {
  const meter = meters.getStore();
  if (!meter) return;
  meter.workLeft -= work;
  if (meter.workLeft < 0) throw tooComplex();
}

/** The fields that this module reads from the streams and the state manager of PDF.js. */
interface Internal {
  /** What a decoder decodes. */
  stream?: Internal;
  buffer?: Uint8Array;
  isImageStream?: boolean;
  stateStack?: unknown[];
}

type Prototypes = Record<"plain" | "decoder" | "flate" | "brotli" | "states", object>;

/** Only the constructors of the decoders, and of the state manager, assign these properties. */
const DECODER_PROPERTY = "_rawMinBufferLength";
const STATES_PROPERTY = "stateStack";

const PROBE = `%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/Contents 4 0 R>> endobj
4 0 obj <</Length 2/Filter[/FlateDecode/BrotliDecode]>> stream
x\x01
endstream endobj
trailer <</Root 1 0 R>>`;

/** Finds the classes by watching what PDF.js constructs while it reads a small file. */
async function findClasses(): Promise<Prototypes> {
  const decoders: Internal[] = [];
  let states: Internal | undefined;
  onAssignment(Object.prototype, DECODER_PROPERTY, (decoder) => decoders.push(decoder));
  onAssignment(Object.prototype, STATES_PROPERTY, (manager) => {
    states = manager;
  });
  try {
    const pdf = await getDocumentProxy(new TextEncoder().encode(PROBE), { verbosity: 0 });
    await (await pdf.getPage(1)).getTextContent().catch(() => {});
    await pdf.loadingTask.destroy();
  } finally {
    for (const property of [DECODER_PROPERTY, STATES_PROPERTY]) Reflect.deleteProperty(Object.prototype, property);
  }
  const [flate, brotli] = decoders;
  if (!flate?.stream || !brotli || !states) throw new Error("This version of PDF.js cannot be metered.");
  const classOf = Object.getPrototypeOf;
  return {
    plain: classOf(flate.stream),
    decoder: classOf(classOf(flate)),
    flate: classOf(flate),
    brotli: classOf(brotli),
    states: classOf(states),
  };
}

function meterClasses({ plain, decoder, flate, brotli, states }: Prototypes): void {
  let bytesRead = 0;
  for (const prototype of [plain, decoder])
    before(prototype, "getByte", () => {
      bytesRead = (bytesRead + 1) % BYTES_PER_COUNT;
      if (bytesRead === 0) spend(BYTES_PER_COUNT);
    });
  before(plain, "makeSubStream", () => spend(WORK_PER_STREAM));
  before(decoder, "ensureBuffer", ({ buffer }, size) => {
    const held = buffer?.length ?? 0;
    if (size > held) spend(size > MAX_STREAM_BYTES ? Infinity : Math.max(size - held, held));
  });
  before(states, "save", ({ stateStack = [] }) =>
    spend(stateStack.length < MAX_SAVED_STATES ? stateStack.length : Infinity),
  );

  // The native inflater, and the decoders of Brotli and of images, do not grow their output through `ensureBuffer`.
  for (const prototype of [flate, brotli]) Object.defineProperty(prototype, "isAsync", { value: false });
  onAssignment(decoder, DECODER_PROPERTY, (stream) => {
    if (stream.isImageStream || Object.getPrototypeOf(stream) === brotli)
      Reflect.set(stream, "readBlock", () => spend(Infinity));
  });
}

/** Calls back with each object that inherits from `prototype`, when the property is assigned to it. */
function onAssignment(prototype: object, property: string, callback: (object: Internal) => void): void {
  Object.defineProperty(prototype, property, {
    configurable: true,
    set(this: Internal, value: unknown) {
      Object.defineProperty(this, property, { value, writable: true });
      callback(this);
    },
  });
}

function before(prototype: object, method: string, check: (object: Internal, first: number) => void): void {
  const original = Reflect.get(prototype, method);
  Reflect.set(prototype, method, function (this: Internal, first: number, second: unknown, third: unknown) {
    check(this, first);
    return original.call(this, first, second, third);
  });
}
