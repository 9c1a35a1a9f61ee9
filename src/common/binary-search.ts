/** The first index in `[start, end)` that fails `isMatch`, or `end`. All matching indexes must precede all others. */
export function findPartitionIndex(start: number, end: number, isMatch: (index: number) => boolean): number {
  let [low, high] = [start, end];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isMatch(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The index of the last of `items` that satisfies `isMatch`, or -1. All matching items must precede all others. */
export function findLastIndexSorted<Item>(items: ArrayLike<Item>, isMatch: (item: Item) => boolean): number {
  return findPartitionIndex(0, items.length, (index) => isMatch(items[index] as Item)) - 1;
}
