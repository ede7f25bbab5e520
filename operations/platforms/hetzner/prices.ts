// Hetzner's own prices, by the month and without VAT.
import { SiteformError } from '../../../lib/errors';

interface Amount {
  readonly net: string;
}

interface Offer {
  readonly name?: string;
  readonly type?: string;
  readonly prices: readonly { readonly location: string; readonly price_monthly: Amount }[];
}

/** `GET /pricing`. */
export interface Pricing {
  readonly currency: string;
  readonly server_types?: readonly Offer[];
  readonly load_balancer_types?: readonly Offer[];
  readonly primary_ips?: readonly Offer[];
  readonly floating_ips?: readonly Offer[];
  readonly volume?: { readonly price_per_gb_month: Amount };
  readonly server_backup?: { readonly percentage: string };
}

/** Each throws if there is no such price. */
export class Prices {
  constructor(private readonly pricing: Pricing) {}

  of(
    list: 'server_types' | 'load_balancer_types' | 'primary_ips' | 'floating_ips',
    what: unknown,
    location: unknown,
  ): number {
    const offer = this.pricing[list]?.find(({ name, type }) => (name ?? type) === what);
    return numberIn(
      offer?.prices.find((each) => each.location === location)?.price_monthly.net,
      `${what} in ${location}`,
    );
  }

  server(type: unknown, location: unknown, { hasIpv4 = true, hasBackups = false }): number {
    const surcharge = hasBackups ? numberIn(this.pricing.server_backup?.percentage, 'backups') / 100 : 0;
    return (
      this.of('server_types', type, location) * (1 + surcharge) +
      (hasIpv4 ? this.of('primary_ips', 'ipv4', location) : 0)
    );
  }

  volume(sizeGb: number): number {
    return sizeGb * numberIn(this.pricing.volume?.price_per_gb_month.net, 'volumes');
  }
}

function numberIn(decimal: string | undefined, what: string): number {
  const number = Number.parseFloat(decimal ?? '');
  if (Number.isNaN(number)) throw new SiteformError(`Hetzner names no price for ${what}`);
  return number;
}
