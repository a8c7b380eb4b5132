const NANOS_PER_DOLLAR = 1e9;

export const toNanos = (dollars: number): number => Math.round(dollars * NANOS_PER_DOLLAR);

export const toDollars = (nanos: number): number => nanos / NANOS_PER_DOLLAR;

/** Every digit that matters, and at least the cents: $0.05, $0.003325. */
export const formatNanos = (nanos: number): string =>
  `$${toDollars(nanos)
    .toFixed(9)
    .replace(/0{1,7}$/, "")}`;

/** Fifteen digits shed the binary noise of 0.1 * 3; what is still finer than a nano-dollar rounds up. */
export const toNanosUp = (dollars: number): number => Math.ceil(Number((dollars * 1e9).toPrecision(15)));
