export interface SitePlan {
  readonly site: string;
  /** What `siteform plan --format markdown` printed. */
  readonly review: string;
  /** What it printed on standard error, if it failed. */
  readonly failure?: string;
}

export interface Findings {
  readonly commit: string;
  readonly plans: readonly SitePlan[];
  /** Sites that changed, but that the workflows do not deploy. */
  readonly notLive: readonly string[];
  /** Sites whose folder the pull request deletes. */
  readonly removed: readonly string[];
}

/** GitHub refuses a comment of more than 65,536 characters. The rest is room for headings and notes. */
const ROOM_FOR_PLANS = 56_000;

const names = (sites: readonly string[]): string => sites.map((site) => `\`${site}\``).join(', ');

function codeBlock(text: string): string {
  const longest = Math.max(2, ...(text.match(/`+/g) ?? []).map((run) => run.length));
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

function section({ site, review, failure }: SitePlan, room: number): string {
  const half = Math.floor(room / 2);
  const forReview = failure ? half : room;
  const parts = [review.slice(0, forReview)];
  if (review.length > forReview) {
    parts.push(`**The plan of ${names([site])} is cut short here.** The log of the run has all of it.`);
  }
  if (failure !== undefined) parts.push(`**${names([site])} would not be deployed.**`);
  if (failure) parts.push(codeBlock(failure.slice(-half)));
  return parts.filter(Boolean).join('\n\n');
}

/** The Markdown of the one comment on a pull request. */
export function renderComment({ commit, plans, notLive, removed }: Findings): string {
  const parts = plans.map((plan) => section(plan, Math.floor(ROOM_FOR_PLANS / plans.length) - 200));
  if (plans.length === 0) parts.push('This pull request changes no live site.');
  if (removed.length > 0) {
    parts.push(
      `**Removed: ${names(removed)}.** Deleting a folder destroys nothing. Run \`siteform down\` first if its machines should go.`,
    );
  }
  if (notLive.length > 0) parts.push(`Changed but not live, and so not planned: ${names(notLive)}.`);
  return [...parts, `<sub>siteform planned commit ${commit.slice(0, 7)}.</sub>`].join('\n\n');
}
