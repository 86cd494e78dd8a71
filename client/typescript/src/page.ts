import { PayloomError } from "./errors.js";

/** One page of a list. */
export interface Page<Item> {
  data: Item[];
  has_more: boolean;
  next_cursor: string | null;
}

/** Yields each object from the query's cursor on. */
export async function* all<Item, Query extends { cursor?: string }>(
  first: Query,
  fetchPage: (query: Query) => Promise<Page<Item>>,
): AsyncGenerator<Item, void> {
  for (let query = first; ; ) {
    const page = await fetchPage(query);
    if (page.has_more && (!page.next_cursor || page.next_cursor === query.cursor)) {
      throw new PayloomError("the list does not advance: check for a cache that ignores the query");
    }
    yield* page.data;
    if (!page.has_more) return;
    query = { ...query, cursor: page.next_cursor };
  }
}
