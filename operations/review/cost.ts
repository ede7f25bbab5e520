/** The two differ where a pool autoscales. */
export interface Range {
  readonly min: number;
  readonly max: number;
}

/** What a site costs in a month, without VAT. */
export interface Cost {
  readonly currency: string;
  readonly before: Range;
  readonly after: Range;
}

export function costInWords({ currency, before, after }: Cost): string {
  const shown = ({ min, max }: Range): string =>
    `${[...new Set([min, max])].map((amount) => amount.toFixed(2)).join(' to ')} ${currency}`;
  const amounts = shown(before) === shown(after) ? `${shown(after)}, as before` : `${shown(before)} -> ${shown(after)}`;
  return `Monthly cost: ${amounts} (without VAT, traffic, snapshots, and what pods claim)`;
}
