/** What one thing, such as a command or a role, gives its users and asks of them. */
export interface Terms {
  readonly offers: readonly string[];
  readonly needs?: readonly string[];
}

/** By the thing's name. */
export type Surface = Record<string, Terms>;

/** A later release may offer more and need less. Anything else would break a script. */
export function breaks(released: Surface, today: Surface): string[] {
  return Object.entries(released).flatMap(([name, then]) => {
    const now = today[name];
    if (!now) return [`${name} is gone`];
    return [
      ...then.offers.filter((offer) => !now.offers.includes(offer)).map((offer) => `${name} has lost ${offer}`),
      ...(now.needs ?? []).filter((need) => !then.needs?.includes(need)).map((need) => `${name} now needs ${need}`),
    ];
  });
}

export function terms(offers: readonly string[], needs: readonly string[] = []): Terms {
  return { offers: [...new Set(offers)].sort(), ...(needs.length > 0 && { needs }) };
}
