/** The name of a thing in a Terraform address. Addresses are in users' state, so this never changes. */
export function addressName(name: string): string {
  return name.replace(/[^\w-]/g, '_').replace(/^(?=[\d-])/, '_');
}
