import { Bar, BarChart, CartesianGrid, ReferenceLine, ResponsiveContainer, Tooltip, XAxis, YAxis } from "recharts";
import { dollars } from "../../ui/format.ts";

interface Props {
  days: { day: string; usd: number }[];
  capUsd: number | null | undefined;
}

const AXIS = { tickLine: false, axisLine: false, tick: { fill: "var(--muted)" } };
/** The cap is drawn only up to this multiple of the tallest bar, beyond which it would flatten the bars. */
const MAX_CAP_RATIO = 4;

const formatDay = (day: unknown) =>
  new Date(String(day)).toLocaleDateString(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export default function Chart({ days, capUsd }: Props) {
  const isCapNear = (capUsd ?? Number.POSITIVE_INFINITY) <= MAX_CAP_RATIO * Math.max(...days.map(({ usd }) => usd));
  return (
    <ResponsiveContainer>
      <BarChart data={days} margin={{ top: 16, right: 8 }} title="Cost by day">
        <CartesianGrid vertical={false} stroke="var(--line)" />
        <XAxis dataKey="day" tickFormatter={formatDay} minTickGap={24} {...AXIS} />
        <YAxis tickFormatter={dollars} width={60} {...AXIS} />
        <Tooltip
          cursor={{ fill: "var(--hover)" }}
          isAnimationActive={false}
          labelFormatter={formatDay}
          formatter={(usd) => [dollars(Number(usd)), "Cost"]}
          contentStyle={{ background: "var(--raised)", border: "1px solid var(--line-strong)", borderRadius: 8 }}
        />
        <Bar dataKey="usd" fill="var(--accent)" radius={[3, 3, 0, 0]} maxBarSize={36} isAnimationActive={false} />
        {isCapNear && (
          <ReferenceLine
            y={capUsd ?? 0}
            ifOverflow="extendDomain"
            stroke="var(--warn)"
            strokeDasharray="4 4"
            label={{ value: "Daily cap", position: "insideTopLeft", fill: "var(--warn)" }}
          />
        )}
      </BarChart>
    </ResponsiveContainer>
  );
}
