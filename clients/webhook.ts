import { SiteformError } from '../lib/errors';
import { agentFor, send } from './http';

/** Posts one line in a form that Slack, Mattermost, Discord and ntfy each take. No error holds the URL's path. */
export async function post(address: string, text: string): Promise<void> {
  if (!/^https?:\/\/[^/@]+(\/|$)/.test(address) || !URL.canParse(address)) {
    throw new SiteformError('it is not a URL such as `https://chat.example.org/hooks/...`');
  }
  const url = new URL(address);
  const { status, reason } = await send(url, {
    method: 'POST',
    // The last two have ntfy show the text, and not the JSON around it.
    headers: { 'content-type': 'application/json', 'x-template': 'yes', 'x-message': '{{.text}}' },
    // Slack and Mattermost read `text`, and Discord the rest.
    body: JSON.stringify({ text, content: text, allowed_mentions: { parse: [] } }),
    dispatcher: agentFor(process.env, {}, url.hostname),
    timeoutS: 10,
  });
  if (status >= 300) throw new SiteformError(`${url.origin} answered ${status} ${reason}`);
}
