/**
 * Creates a query that folds a run's steps into a state. Steps are only ever appended, so the state is kept with the
 * list, and each step is read once however often the query is made. The state changes in place: do not hold it across a
 * write.
 */
export function projection<Step, State extends object>(
  initial: () => State,
  apply: (state: State, step: Step, steps: readonly Step[]) => void,
): (steps: readonly Step[]) => State {
  const folded = new WeakMap<readonly Step[], { state: State; count: number }>();
  return (steps) => {
    const known = folded.get(steps) ?? { state: initial(), count: 0 };
    if (known.count === steps.length) return known.state;
    for (const step of steps.slice(known.count)) {
      apply(known.state, step, steps);
      known.count++;
    }
    folded.set(steps, known);
    return known.state;
  };
}
