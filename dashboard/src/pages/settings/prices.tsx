import { Tag } from "lucide-react";
import type { PriceSetting, Settings } from "../../../../src/contract/settings.ts";
import { Field } from "../../ui/form.tsx";
import { Empty } from "../../ui/loaded.tsx";
import { Section } from "../../ui/page.tsx";
import { type Column, Table } from "../../ui/table.tsx";
import { AddOrEdit, DOLLARS, Remove, SettingsDialog } from "./controls.tsx";
import { entryEdit, save } from "./save.ts";

type Row = { model: string; price: PriceSetting };

const RATES = [
  { key: "input", title: "Input", required: true },
  { key: "output", title: "Output", required: true },
  { key: "cache_read", title: "Cache read", required: false },
  { key: "cache_write", title: "Cache write", required: false },
] as const;

const COLUMNS: Column<Row>[] = [
  { title: "Model", kind: "main", cell: ({ model }) => <strong>{model}</strong> },
  ...RATES.map(
    ({ key, title, required }): Column<Row> => ({
      title,
      kind: "end",
      wide: !required,
      cell: ({ price }) => price[key] !== undefined && `$${price[key]}`,
    }),
  ),
  {
    title: "Actions",
    kind: "actions",
    cell: ({ model, price }) => (
      <>
        <Edit model={model} price={price} />
        <Remove
          name={model}
          description="It goes back to its built-in price. A model that has none is refused."
          act={(client) => save(client, entryEdit("prices", model, price, null))}
        />
      </>
    ),
  },
];

export function Prices({ settings }: { settings: Settings }) {
  return (
    <Section
      title="Prices"
      description="In dollars per million tokens. These override the built-in prices."
      actions={<Edit />}
    >
      <Table
        rows={Object.entries(settings.prices).map(([model, price]) => ({ model, price }))}
        keyOf={({ model }) => model}
        columns={COLUMNS}
        empty={
          <Empty icon={Tag} title="Only the built-in prices apply">
            A model that has no price is refused. Add one for a new model, or zero for a local one.
          </Empty>
        }
      />
    </Section>
  );
}

function Edit({ model, price }: Partial<Row>) {
  return (
    <SettingsDialog
      trigger={<AddOrEdit noun="price" itemName={model} />}
      title="Price"
      description="In dollars per million tokens."
      submit="Save"
      act={(client, { text, number }) => {
        const rates = Object.fromEntries(RATES.map(({ key }) => [key, number(key)]));
        return save(client, entryEdit("prices", text("model"), price, { ...rates, context_window: number("window") }));
      }}
    >
      <Field
        label="Model"
        name="model"
        required
        placeholder="PROVIDER/MODEL"
        defaultValue={model}
        readOnly={Boolean(price)}
      />
      <div className="pair">
        {RATES.map(({ key, title, required }) => (
          <Field key={key} label={title} name={key} required={required} defaultValue={price?.[key]} {...DOLLARS} />
        ))}
      </div>
      <Field
        label="Context window, in tokens"
        name="window"
        type="number"
        min={1}
        defaultValue={price?.context_window}
      />
    </SettingsDialog>
  );
}
