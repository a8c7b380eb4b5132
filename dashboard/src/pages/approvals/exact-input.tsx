import { fieldsOf } from "./format.ts";

/** Characters that are invisible, or that reorder the text around them. */
const HIDDEN = /((?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]+)/u;

const codePoints = (text: string) =>
  [...text].map((character) => `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`).join(" ");

/** The approver must see everything that will be sent, so hidden characters are shown as code points. */
function Revealed({ text }: { text: string }) {
  return text
    .split(HIDDEN)
    .map((part, index) => (index % 2 === 0 ? part : <mark key={index}>{codePoints(part)}</mark>));
}

export function ExactInput({ input }: { input: unknown }) {
  return (
    <dl className="exact">
      {(fieldsOf(input) ?? [["input", input]]).map(([name, value]) => (
        <div key={name}>
          <dt>
            <Revealed text={name} />
          </dt>
          <dd className={typeof value === "string" ? undefined : "json"}>
            <Revealed
              text={typeof value === "string" && value !== "" ? value : JSON.stringify(value ?? null, null, 2)}
            />
          </dd>
        </div>
      ))}
    </dl>
  );
}
