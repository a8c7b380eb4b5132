import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Message } from "../../ui/loaded.tsx";
import { type Field, fieldsOf, type Schemas, typeOf } from "./document.ts";

/** Renders its children only when open, because schemas can be recursive. */
export function Collapsible({ summary, children }: { summary: ReactNode; children(): ReactNode }) {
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
              <FieldSummary field={field} />
            ) : (
              <Collapsible summary={<FieldSummary field={field} />}>
                {() => <Fields fields={inner} schemas={schemas} />}
              </Collapsible>
            )}
          </li>
        );
      })}
    </ul>
  );
}

function FieldSummary({ field: { name, schema, isRequired } }: { field: Field }) {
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
