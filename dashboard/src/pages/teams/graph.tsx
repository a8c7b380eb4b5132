import { Graph as Drawing, type EdgeLabel, type GraphLabel, layout, type NodeLabel, type Point } from "@dagrejs/dagre";
import { useMemo } from "react";
import type { Team, TeamMember } from "../../../../src/contract/teams.ts";
import type { Tone } from "../../ui/badge.tsx";
import { humanize } from "../../ui/format.ts";

export const TONES: Record<TeamMember["state"], Tone> = { idle: "neutral", working: "busy", stopped: "warn" };

/** Laying out more would freeze the page, and nobody could read it. */
const MAX_EDGES = 400;
const CHAR_WIDTH = 7.5;

interface Edge {
  from: string;
  to: string;
  kind: "listen" | "send" | "wire" | "link";
}

/** A member also represents its direct channel. The root's listen edges are omitted, as they would join every node. */
function topologyOf({ members, channels }: Team) {
  const declared = channels.filter(({ kind }) => kind === "broadcast");
  const edges: Edge[] = [
    ...members.flatMap(({ name, listen, can_send, output_wiring, made_by }): Edge[] => [
      ...listen.map((from): Edge => ({ from, to: name, kind: "listen" })),
      ...can_send.map((to): Edge => ({ from: name, to, kind: "send" })),
      ...output_wiring.map(({ to }): Edge => ({ from: name, to, kind: "wire" })),
      ...(made_by ? [{ from: made_by, to: name, kind: "send" } as const] : []),
    ]),
    ...declared.flatMap(({ name, links }) => links.map((to): Edge => ({ from: name, to, kind: "link" }))),
  ].filter(({ from, to }) => from !== to);
  const others = [...declared.map(({ name }) => name), ...edges.flatMap(({ from, to }) => [from, to])];
  return { members: members.map(({ name }) => name), others, edges };
}

function layOut({ members, others, edges }: ReturnType<typeof topologyOf>) {
  const drawing = new Drawing<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  const rankdir = matchMedia("(width <= 760px)").matches ? "TB" : "LR";
  drawing.setGraph({ rankdir, ranksep: 56, nodesep: 24, marginx: 20, marginy: 20 });
  // The library keeps its nodes as an object's keys, so a name such as `constructor` needs a prefix.
  for (const name of others) drawing.setNode(`#${name}`, { width: name.length * CHAR_WIDTH + 40, height: 30 });
  for (const name of members)
    drawing.setNode(`#${name}`, { width: Math.max(140, name.length * CHAR_WIDTH + 28), height: 52 });
  for (const { from, to, kind } of edges) drawing.setEdge(`#${from}`, `#${to}`, {}, kind);
  layout(drawing);
  return {
    size: drawing.graph(),
    nodes: drawing.nodes().map((id) => ({ name: id.slice(1), box: drawing.node(id) })),
    lines: drawing.edges().map((edge) => ({ ...edge, points: drawing.edge(edge).points ?? [] })),
  };
}

/** A curve that bends at each inner point. */
function pathOf([first, ...rest]: Point[]): string {
  const bends = rest.slice(0, -1).map(({ x, y }, position) => {
    const next = rest[position + 1] ?? { x, y };
    const end = position === rest.length - 2 ? next : { x: (x + next.x) / 2, y: (y + next.y) / 2 };
    return `Q${x},${y} ${end.x},${end.y}`;
  });
  return `M${first?.x},${first?.y} ${bends.join(" ")}`;
}

export function Graph({ team }: { team: Team }) {
  // The team is refetched after every event, but its topology rarely changes.
  const topology = JSON.stringify(topologyOf(team));
  const drawn = useMemo(() => {
    const parsed: ReturnType<typeof topologyOf> = JSON.parse(topology);
    return parsed.members.length > 0 && parsed.edges.length <= MAX_EDGES ? layOut(parsed) : undefined;
  }, [topology]);
  if (!drawn)
    return team.members.length > 0 && <p className="hint">A team of more than {MAX_EDGES} edges is not drawn.</p>;

  return (
    <figure className="card team-graph">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard has to be able to scroll it */}
      <div tabIndex={0}>
        <svg width={drawn.size.width} height={drawn.size.height} role="img" aria-label={`The graph of ${team.name}`}>
          <marker id="arrow" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="6" markerHeight="6" orient="auto">
            <path d="M0,0 L8,4 L0,8 z" />
          </marker>
          {drawn.lines.map(({ v, w, name, points }) => (
            <path key={`${v} ${w} ${name}`} className={`edge ${name}`} d={pathOf(points)} markerEnd="url(#arrow)" />
          ))}
          {drawn.nodes.map(({ name, box }) => (
            <Node key={name} name={name} box={box} team={team} />
          ))}
        </svg>
      </div>
      <figcaption className="hint">
        A solid arrow is a send or listen edge, a dashed one a wire, and a dotted one a link.
        {team.root && ` ${team.root} listens to every channel.`}
      </figcaption>
    </figure>
  );
}

function Node({ name, box: { x, y, width, height }, team }: { name: string; box: NodeLabel; team: Team }) {
  const member = team.members.find((candidate) => candidate.name === name);
  const notes = member && [
    humanize(member.state),
    name === team.root && "root",
    member.waiting > 0 && `${member.waiting} waiting`,
  ];
  return (
    <g className={member ? `member ${TONES[member.state]}` : "channel"} transform={`translate(${x} ${y})`}>
      <rect x={-width / 2} y={-height / 2} width={width} height={height} rx={member ? 8 : height / 2} />
      <text y={member ? -9 : 0}>{member ? name : `#${name}`}</text>
      {notes && (
        <text y={10} className="state">
          {notes.filter(Boolean).join(" · ")}
        </text>
      )}
    </g>
  );
}
