import { useInfiniteQuery, useMutation, useQuery } from "@tanstack/react-query";
import type { Page } from "../../../src/contract/fields.ts";
import type { Client, Item } from "../../../src/sdk/client/index.ts";
import type { JsonRoute, ListRoute, RequestArguments } from "../../../src/sdk/client/types.ts";
import { queryClient, refreshSoon } from "./query-client.ts";
import { useSession } from "./session.ts";

/** What `Loaded` needs of any of these hooks. */
export interface Reading<Data> {
  data: Data | undefined;
  error: Error | null;
  refetch(): unknown;
}

export interface Paged<Entry> extends Reading<Entry[]> {
  hasNextPage: boolean;
  isFetchingNextPage: boolean;
  fetchNextPage(): unknown;
}

/** A route's reply, kept current. */
export function useApi<R extends JsonRoute>(route: R, ...options: RequestArguments<R>) {
  return useApiIf(true, route, ...options);
}

export function useApiIf<R extends JsonRoute>(enabled: boolean, route: R, ...options: RequestArguments<R>) {
  const { client } = useSession();
  return useQuery({ queryKey: [route, ...options], queryFn: () => client.request(route, ...options), enabled });
}

/** A list, a page at a time. */
export function usePages<R extends ListRoute>(route: R, ...options: RequestArguments<R>): Paged<Item<R>> {
  const { client } = useSession();
  return useInfiniteQuery({
    queryKey: ["pages", route, ...options],
    queryFn: ({ pageParam }) => client.page(route, pageParam || undefined, ...options),
    initialPageParam: "",
    getNextPageParam: (page: Page<Item<R>>) => page.next_cursor,
    select: ({ pages }) => pages.flatMap((page) => page.items),
  });
}

/** The whole of a list that is short by nature, such as the agents or an agent's files. */
export function useAll<R extends ListRoute>(route: R, ...options: RequestArguments<R>): Reading<Item<R>[]> {
  const { client } = useSession();
  return useQuery({
    queryKey: ["all", route, ...options],
    async queryFn() {
      const items: Item<R>[] = [];
      for await (const item of client.items(route, ...options)) items.push(item);
      return items;
    },
  });
}

export const useAgents = () => useAll("GET /v1/agents", { query: { limit: 500 } });

/** A change, after which what is on screen is read again. */
export function useAction<Result, Input = void>(act: (client: Client, input: Input) => Promise<Result>) {
  const { client } = useSession();
  return useMutation({
    mutationFn: (input: Input) => act(client, input),
    onSettled() {
      void queryClient.invalidateQueries();
      refreshSoon();
    },
  });
}
