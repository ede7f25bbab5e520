import * as ipaddr from 'ipaddr.js';

/** Addresses, networks and ranges, as Net::IP reads them. */

export interface Range {
  version: 4 | 6;
  first: bigint;
  last: bigint;
}

const isAddress = (text: string) => ipaddr.IPv4.isValidFourPartDecimal(text) || ipaddr.IPv6.isValid(text);
export const versionOf = (text: string) => (text.includes(':') ? 6 : 4);

function toNumber(address: string) {
  const bytes = ipaddr.parse(address).toByteArray();
  return bytes.reduce((sum, byte) => (sum << 8n) + BigInt(byte), 0n);
}

/** An address with or without a prefix length. */
export function isCidr(text: string) {
  const [, address = '', prefix = 0] = /^([^/]+)(?:\/(\d+))?$/.exec(text) ?? [];
  return isAddress(address) && Number(prefix) <= (versionOf(text) === 4 ? 32 : 128);
}

/** Without the host's bits, and without the prefix length of a single address. */
export function networkOf(cidr: string) {
  const prefix = cidr.split('/')[1];
  if (prefix === undefined) return cidr;
  const address = (versionOf(cidr) === 4 ? ipaddr.IPv4 : ipaddr.IPv6).networkAddressFromCIDR(cidr).toString();
  return prefix === (versionOf(cidr) === 4 ? '32' : '128') ? address : `${address}/${prefix}`;
}

/** Reads an address, a network or `first-last`. A network with a host's bits set is none. */
export function parseRange(text: string): Range | undefined {
  const version = versionOf(text);
  const ends = text.split('-');
  if (ends.length === 2 && ends.every((end) => isAddress(end) && versionOf(end) === version)) {
    const [first, last] = ends.map(toNumber) as [bigint, bigint];
    return first <= last ? { version, first, last } : undefined;
  }
  if (!isCidr(text)) return undefined;
  const bits = version === 4 ? 32 : 128;
  const [address, prefix = bits] = text.split('/');
  const [first, size] = [toNumber(address!), 1n << BigInt(bits - Number(prefix))];
  return first % size === 0n ? { version, first, last: first + size - 1n } : undefined;
}

export function covers(range: Range | undefined, address: string) {
  const number = toNumber(address);
  return range?.version === versionOf(address) && range.first <= number && number <= range.last;
}
