// Addresses that only the deploy will tell stand in text as markers, until Terraform has given them.
import { isIP } from 'node:net';

/** What Terraform knows of a machine. */
export interface MachineValues {
  /** Where it is reached from outside, which on Hetzner is its public address. */
  readonly address?: string | null;
  /** Differs each time that the machine is made. */
  readonly instance?: string;
}

// Between private-use characters, which JSON leaves as they are.
const MARKER = /\uE000([\w.-]+)\uE000/g;

export function lateAddress(machine: string): string {
  return `\uE000${machine}\uE000`;
}

/** The name under which a load balancer's public address is told, as if it were a machine. */
export function balancerHost(name: string): string {
  return `load_balancer_${name}`;
}

/**
 * A machine's IPv4 address, for a variable. It may be part of a longer text. Where it is not fixed, the step waits for
 * the machine, gets the address from Terraform, and runs again when it changes.
 */
export function addressOf(machine: { readonly name: string; readonly address?: string }): string {
  return machine.address ?? lateAddress(machine.name);
}

/** The machines whose addresses a value still lacks. */
export function lateAddressesIn(value: unknown): string[] {
  return [...new Set([...JSON.stringify(value).matchAll(MARKER)].map(([, machine = '']) => machine))];
}

/** Puts in the addresses that are known. */
export function fillAddresses<T>(value: T, known: Readonly<Record<string, MachineValues>>): T {
  const filled = JSON.stringify(value).replace(MARKER, (marker, machine: string) => {
    const address = known[machine]?.address;
    // A guest reports its own address, so it is not taken on trust.
    return address && isIP(address) ? address : marker;
  });
  return JSON.parse(filled) as T;
}
