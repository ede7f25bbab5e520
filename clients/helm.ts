import execa from 'execa';
import { SiteformError } from '../lib/errors';
import { isInstalled } from './programs';

/** `release` is `namespace/name`. One that is not there counts as uninstalled. */
export async function uninstall(release: string, kubeconfig: string, timeoutS: number): Promise<void> {
  if (!isInstalled('helm'))
    throw new SiteformError(`to uninstall ${release}, siteform needs the program helm, on PATH`);
  const [namespace, name = ''] = release.split('/');
  const flags = [`--kubeconfig=${kubeconfig}`, `--namespace=${namespace}`, `--timeout=${Math.max(1, timeoutS)}s`];
  const { failed, stderr } = await execa('helm', ['uninstall', name, '--ignore-not-found', '--wait', ...flags], {
    reject: false,
  });
  if (failed)
    throw new SiteformError(
      `helm could not uninstall ${release}: ${stderr}\nOnce that is put right, run \`siteform up\` again.`,
    );
}
