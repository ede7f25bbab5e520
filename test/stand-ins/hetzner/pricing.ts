import type { Project, Thing } from './project';
import { route } from './route';

// The prices are made up: 3.50 for each core, 0.25 for each target.
const amount = (net: number) => ({ net: net.toFixed(10), gross: (net * 1.19).toFixed(16) });

function pricesIn(locations: Thing[], monthly: number) {
  const traffic = { included_traffic: 21_990_232_555_520, price_per_tb_traffic: amount(1) };
  return locations.map(({ name }) => ({
    location: name,
    price_hourly: amount(monthly / 624),
    price_monthly: amount(monthly),
    ...traffic,
  }));
}

function pricing({ locations, serverTypes, loadBalancerTypes }: Project) {
  const addresses = (monthly: number) => [{ type: 'ipv4', prices: pricesIn(locations, monthly) }];
  return {
    currency: 'EUR',
    vat_rate: '19.00',
    server_types: serverTypes.map(({ id, name, cores, locations }) => ({
      id,
      name,
      prices: pricesIn(locations, 3.5 * cores),
    })),
    load_balancer_types: loadBalancerTypes.map(({ id, name, max_targets }) => ({
      id,
      name,
      prices: pricesIn(locations, max_targets / 4),
    })),
    primary_ips: addresses(0.5),
    floating_ips: addresses(3),
    floating_ip: { price_monthly: amount(3) },
    volume: { price_per_gb_month: amount(0.05) },
    image: { price_per_gb_month: amount(0.01) },
    server_backup: { percentage: '20.00' },
  };
}

export const pricingRoutes = [route('GET /pricing', {}, ({ project }) => ({ pricing: pricing(project) }))];
