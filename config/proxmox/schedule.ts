/** When a Proxmox calendar event fires. Weekdays count from Monday, which is 0. */
export interface Schedule {
  readonly weekdays: readonly number[];
  readonly hours: readonly number[];
  readonly minutes: readonly number[];
  /** Whether it fires only on some dates, and so less often than the rest says. */
  readonly dated: boolean;
}

const DAY = 24 * 60;
const WEEKDAYS = ['mon', 'tue', 'wed', 'thu', 'fri', 'sat', 'sun'];
const KEYWORDS = new Map(
  Object.entries({
    minutely: '*:*',
    hourly: '*:0',
    daily: '0:0',
    weekly: 'mon 0:0',
    monthly: '*-1 0:0',
    quarterly: '1,4,7,10-1 0:0',
    semiannually: '1,7-1 0:0',
    yearly: '1-1 0:0',
    annually: '1-1 0:0',
  }),
);

/** Reads `[weekdays] [[year-]month-day] [[hours:]minutes[:seconds]]`. Undefined if the text is not that. */
export function parseSchedule(text: string): Schedule | undefined {
  const event = text
    .trim()
    .toLowerCase()
    .replace(/\s+utc$/, '');
  const parts = (KEYWORDS.get(event) ?? event).split(/\s+/);
  const days = /^[a-z]/.test(parts[0] ?? '') ? parts.shift() : undefined;
  const date = parts[0]?.includes('-') ? parts.shift()?.split('-') : undefined;
  const time = (parts.shift() ?? '0:0').split(':');
  if (text.length > 128 || parts.length > 0 || time.length > 3 || (date?.length ?? 0) > 3) return undefined;

  const [hour = '', minute = '', second = '0'] = time.length === 1 ? ['*', ...time] : time;
  const [day = '*', month = '*', year = '*'] = date?.reverse() ?? [];
  const weekdays = expand(days?.replace(/[a-z]+/g, weekdayNumber) ?? '*', 0, 6);
  const [hours, minutes] = [expand(hour, 0, 23), expand(minute, 0, 59)];
  const rest = [
    expand(second, 0, 59),
    expand(day, 1, 31),
    expand(month, 1, 12),
    year === '*' || expand(year, 1970, 9999),
  ];
  if (!weekdays || !hours || !minutes || rest.includes(undefined)) return undefined;
  return { weekdays, hours, minutes, dated: [day, month, year].some((field) => field !== '*') };
}

/** The longest time between two runs, in minutes. Undefined if that depends on the date. */
export function longestGap(text: string): number | undefined {
  const schedule = parseSchedule(text);
  if (!schedule || schedule.dated) return undefined;
  const { weekdays, hours, minutes } = schedule;
  const runs = weekdays.flatMap((day) =>
    hours.flatMap((hour) => minutes.map((minute) => day * DAY + hour * 60 + minute)),
  );
  const nextWeek = (runs[0] ?? 0) + 7 * DAY;
  return runs.reduce((longest, run, index) => Math.max(longest, (runs[index + 1] ?? nextWeek) - run), 0);
}

function weekdayNumber(name: string): string {
  return String(WEEKDAYS.indexOf(name.replace(/^(mon|tue|wed|thu|fri|sat|sun)(s|nes|rs|ur)?day$/, '$1')));
}

/** The values of a list of `*`, `n` and `a..b`, each with an optional `/step`. */
function expand(field: string, least: number, most: number): number[] | undefined {
  const values = new Set<number>();
  for (const item of field.split(',')) {
    const [, from, to, step] = /^(\*|\d+)(?:\.\.(\d+))?(?:\/([1-9]\d*))?$/.exec(item) ?? [];
    const first = from === '*' ? least : Number(from);
    const last = to ? Number(to) : from === '*' || step ? most : first;
    if (!(least <= first && first <= last && last <= most)) return undefined;
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return [...values].sort((a, b) => a - b);
}
