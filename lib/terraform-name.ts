/** The name of a thing in a Terraform address. Addresses are in users' state, so this never changes. */
export function addressName(name: string): string {
  return name.replace(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_');
}

/** Undoes `addressName` for a host name. That has no underscore, so one in its address stands for a dot. */
export function hostNameIn(name: string): string {
  return name.replace(/^_/, '').replaceAll('_', '.');
}
