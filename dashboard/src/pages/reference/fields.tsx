import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Message } from "../../ui/loaded.tsx";
import { type Field, fieldsOf, type Schemas, typeOf } from "./document.ts";

/** What is inside is made only when it is opened, since a schema may contain itself. */
export function Fold({ summary, children }: { summary: ReactNode; children(): ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <ChevronRight />
        <span className="grow">{summary}</span>
      </summary>
      {isOpen && children()}
    </details>
  );
}

export function Fields({ fields, schemas }: { fields: Field[]; schemas: Schemas }) {
  return (
    <ul className="fields">
      {fields.map((field) => {
        const inner = fieldsOf(field.schema, schemas);
        return (
          <li key={field.name}>
            {inner.length === 0 ? (
              <About field={field} />
            ) : (
              <Fold summary={<About field={field} />}>{() => <Fields fields={inner} schemas={schemas} />}</Fold>
            )}
          </li>
        );
      })}
    </ul>
  );
}

function About({ field: { name, schema, isRequired } }: { field: Field }) {
  const { minimum, maximum, description } = schema;
  const facts = [
    typeOf(schema),
    minimum !== undefined && maximum !== undefined && maximum < Number.MAX_SAFE_INTEGER && `${minimum} to ${maximum}`,
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
    isRequired && "required",
  ];
  return (
    <>
      <code>{name}</code> <span className="hint">{facts.filter(Boolean).join(" · ")}</span>
      {description && (
        <span className="muted about">
          <Message text={description} />
        </span>
      )}
    </>
  );
}
