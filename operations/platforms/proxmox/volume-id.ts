/** The VMID that a volume is named after. Proxmox deletes it with that guest, and with no other. */
export function ownerOf(volumeId: string): number | undefined {
  const name = volumeId.replace(/^.*[:/]/, '');
  const [, vmid] = /^(?:(?:vm|base|subvol|basevol)-|pm-[0-9a-f]+_)(\d+)/.exec(name) ?? [];
  return vmid === undefined || volumeId.startsWith('/') ? undefined : Number(vmid);
}
