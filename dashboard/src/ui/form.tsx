import { Dialog } from "@base-ui/react/dialog";
import { Field as BaseField } from "@base-ui/react/field";
import { type ComponentProps, type ReactElement, type ReactNode, useState } from "react";
import type { Client } from "../../../src/sdk/client/index.ts";
import { useAction } from "../api/hooks.ts";
import { type Permission, useCan } from "../api/session.ts";
import { Button } from "./button.tsx";
import { ErrorCallout } from "./loaded.tsx";
import { toast } from "./toast.tsx";

/** A form's values, by field name. */
export interface Values {
  /** Trimmed. */
  text(name: string): string;
  exact(name: string): string;
  /** Null for an empty field. */
  number(name: string): number | null;
  /** Split at commas and spaces. Undefined for an empty field. */
  list(name: string): string[] | undefined;
  /** The values of the checked boxes. */
  all(name: string): string[];
}

export function readForm(form: HTMLFormElement): Values {
  const data = new FormData(form);
  const exact = (name: string) => String(data.get(name) ?? "");
  return {
    exact,
    text: (name) => exact(name).trim(),
    number: (name) => (exact(name) === "" ? null : Number(exact(name))),
    list: (name) => (exact(name).trim() === "" ? undefined : (exact(name).match(/[^\s,]+/g) ?? [])),
    all: (name) => data.getAll(name).map(String),
  };
}

/** Parses a JSON field. Throws an error for the form to show. */
export function parseJsonField({ text }: Values, name: string): Record<string, unknown> | undefined {
  if (text(name) === "") return undefined;
  try {
    return JSON.parse(text(name));
  } catch (error) {
    throw new Error(`A field contains invalid JSON. ${error}`);
  }
}

type FieldProps = ComponentProps<"input"> & { label: string; hint?: ReactNode; control?: ReactElement };

/** A labelled input, or another `control` such as a textarea or a select. */
export function Field({ label, hint, control, name, ...props }: FieldProps) {
  return (
    <BaseField.Root className="field" name={name}>
      <BaseField.Label>{label}</BaseField.Label>
      <BaseField.Control autoComplete="off" render={control} {...props} />
      {hint && <BaseField.Description className="hint">{hint}</BaseField.Description>}
    </BaseField.Root>
  );
}

export const renderOptions = (values: readonly string[], label = (value: string) => value) =>
  values.map((value) => (
    <option key={value} value={value}>
      {label(value)}
    </option>
  ));

interface FormProps<Result> {
  act(client: Client, values: Values): Promise<Result>;
  submit: string;
  danger?: boolean;
  done?: string;
  onDone?(result: Result): void;
  children?: ReactNode;
}

/** A form that submits one request. On failure it shows the error and keeps the input. */
export function Form<Result>(props: FormProps<Result> & { otherButton?: ReactNode }) {
  const { act, submit, danger, done, onDone, otherButton, children } = props;
  const action = useAction(act);
  function onSuccess(result: Result) {
    if (done) toast(done);
    onDone?.(result);
  }
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        // React passes events up through portals, to any form that a dialog was opened from.
        event.stopPropagation();
        action.mutateAsync(readForm(event.currentTarget)).then(onSuccess, () => {});
      }}
    >
      {children}
      {action.error && <ErrorCallout error={action.error} />}
      <div className="row end">
        {otherButton}
        <Button type="submit" variant={danger ? "danger" : "primary"} disabled={action.isPending}>
          {submit}
        </Button>
      </div>
    </form>
  );
}

export interface DialogProps<Result> extends FormProps<Result> {
  need: Permission;
  /** The button that opens the dialog. Hidden if the token lacks `need`. */
  trigger: ReactElement;
  title: string;
  description?: ReactNode;
  onOpenChange?(open: boolean): void;
}

export function FormDialog<Result>(props: DialogProps<Result>) {
  const { need, trigger, title, description, onDone, onOpenChange, ...form } = props;
  const [open, setIsOpen] = useState(false);
  if (!useCan(need)) return null;

  function setOpen(next: boolean) {
    setIsOpen(next);
    onOpenChange?.(next);
  }
  function finish(result: Result) {
    setOpen(false);
    onDone?.(result);
  }
  return (
    <Dialog.Root open={open} onOpenChange={setOpen} disablePointerDismissal>
      <Dialog.Trigger render={trigger} />
      <Popup title={title} description={description}>
        <Form {...form} onDone={finish} otherButton={<Dialog.Close className="button plain">Close</Dialog.Close>} />
      </Popup>
    </Dialog.Root>
  );
}

/** The content of a `Dialog.Root`. */
export function Popup({
  title,
  description,
  children,
}: {
  title: string;
  description?: ReactNode;
  children: ReactNode;
}) {
  return (
    <Dialog.Portal>
      <Dialog.Backdrop className="backdrop" />
      <Dialog.Popup className="dialog stack">
        <div>
          <Dialog.Title>{title}</Dialog.Title>
          {description && <Dialog.Description className="muted">{description}</Dialog.Description>}
        </div>
        {children}
      </Dialog.Popup>
    </Dialog.Portal>
  );
}
