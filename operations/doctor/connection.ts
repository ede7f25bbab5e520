import type { RuleInfo } from '../../config/diagnostics/rule';

export const NO_ANSWER: RuleInfo = {
  name: 'no-answer',
  severity: 'error',
  why: 'A deploy needs the API from its first second. What siteform cannot ask it, it cannot check either.',
};

export const UNTRUSTED_CERTIFICATE: RuleInfo = {
  name: 'untrusted-certificate',
  severity: 'error',
  why: "A new Proxmox has a certificate from its cluster's own authority, which no computer trusts until it is told to.",
};

export const BAD_CREDENTIALS: RuleInfo = {
  name: 'bad-credentials',
  severity: 'error',
  why: 'The providers take their credentials from the environment, or from `.env` under siteform. None is ever written in a site.',
};
