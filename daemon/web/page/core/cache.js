// For answers that are dear, or that should hold still while they are studied.

const MOST_KEPT = 6;

/** @param {number} [maxAgeMs] */
export function cache(maxAgeMs = Infinity) {
  /** @type {Map<string, {value: any, at: number}>} */
  const kept = new Map();
  return {
    clear: () => kept.clear(),
    /** @template T @param {unknown} question anything that JSON can hold @param {() => Promise<T>} load */
    async get(question, load) {
      const key = JSON.stringify(question), found = kept.get(key);
      const entry = found && Date.now() - found.at < maxAgeMs ? found : { value: await load(), at: Date.now() };
      kept.delete(key);
      kept.set(key, entry);
      if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
      return /** @type {T} */ (entry.value);
    },
  };
}
