/** The VMID whose folder a volume is in, or that it is named after. Proxmox deletes it with that guest, and with no other. */
export function ownerOf(volumeId: string): number | undefined {
  const byName = /[:/](?:(?:vm|base|subvol|basevol)-|pm-[0-9a-f]+_)(\d+)[^/]*$/;
  const [, vmid] = /[:/](\d+)\/[^/]+$/.exec(volumeId) ?? byName.exec(volumeId) ?? [];
  return vmid === undefined || volumeId.startsWith('/') ? undefined : Number(vmid);
}
