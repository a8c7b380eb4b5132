import { useAgents } from "../api/hooks.ts";
import { useUrlState } from "../api/url-state.ts";
import { renderOptions } from "./form.tsx";

interface Props {
  /** The name of its query string parameter. */
  name: string;
  choices: readonly string[];
  label?(choice: string): string;
}

export function Filter({ name, choices, label }: Props) {
  const [{ [name]: value = "" }, change] = useUrlState();
  return (
    <select
      className="filter"
      aria-label={`Filter by ${name}`}
      value={value}
      data-set={value !== ""}
      onChange={({ target }) => change({ [name]: target.value })}
    >
      <option value="">Any {name}</option>
      {renderOptions([...new Set([...choices, value])].filter(Boolean), label)}
    </select>
  );
}

export function AgentFilter() {
  return <Filter name="agent" choices={useAgents().data?.map(({ name }) => name) ?? []} />;
}

interface SegmentedControlProps<Choice> {
  label: string;
  choices: readonly Choice[];
  value: Choice;
  text(choice: Choice): string;
  onChange(choice: Choice): void;
}

export function SegmentedControl<Choice extends string>({
  label,
  choices,
  value,
  text,
  onChange,
}: SegmentedControlProps<Choice>) {
  return (
    <fieldset className="segments" aria-label={label}>
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === value} onClick={() => onChange(choice)}>
          {text(choice)}
        </button>
      ))}
    </fieldset>
  );
}
