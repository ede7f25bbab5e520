export type Properties = Readonly<Record<string, string | undefined>>;

/**
 * Reads a Proxmox property string, such as `local-lvm:vm-100-disk-0,size=32G`.
 * A value without a key is filed under `defaultKey`, which for a disk is `file`.
 */
export function parseProperties(text: string | number | undefined, defaultKey = ''): Properties {
  const items = String(text ?? '')
    .split(',')
    .filter(Boolean);
  return Object.fromEntries(
    items.map((item) => {
      const [, key = defaultKey, value = item] = /^([\w-]+)=(.*)$/s.exec(item) ?? [];
      return [key, value];
    }),
  );
}

/** A Proxmox boolean, in any of its spellings. */
export function isOn(value: string | number | boolean | undefined, unset = false): boolean {
  return value === undefined ? unset : /^(1|on|yes|true)$/i.test(String(value));
}

/** The items of a list such as `images,rootdir` or `db;prod`. */
export function splitList(text: string | number | undefined): string[] {
  return String(text ?? '')
    .split(/[\s,;]+/)
    .filter(Boolean);
}

/** A size such as `32G` or `528K`, in GiB. It need not be whole. */
export function parseSizeGb(size: string | undefined): number | undefined {
  const [, number, unit = ''] = /^(\d+(?:\.\d+)?)([KMGT])?$/.exec(size ?? '') ?? [];
  return number === undefined ? undefined : Number(number) * 1024 ** (['', 'K', 'M', 'G', 'T'].indexOf(unit) - 3);
}
