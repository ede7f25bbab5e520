// Schemas for values that several files share. A schema's message completes the sentence "write ...".
import * as z from 'zod';
import { marks } from '../yaml/marks';

const LABEL = '[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?';

export const hostLabel = z.string().regex(new RegExp(`^${LABEL}$`), 'letters, digits and inner hyphens');
export const hostName = z
  .string()
  .max(255)
  .regex(new RegExp(`^${LABEL}(\\.${LABEL})*$`), 'letters, digits, inner hyphens and dots, with no underscore');

export const port = z.int().min(1).max(65535);
export const ipv4 = z.ipv4('an IPv4 address without a prefix, such as `10.0.0.1`');
export const ipv6 = z.ipv6('an IPv6 address without a prefix, such as `fd00::1`');
export const ipAddress = z.union([z.ipv4('an IP address without a prefix'), ipv6]);
export const ipv4Cidr = z.cidrv4('an IPv4 address with its prefix, such as `10.0.0.0/24`');
export const ipv6Cidr = z.cidrv6('an IPv6 address with its prefix, such as `fd00:42::/56`');
export const httpUrl = z.url({ protocol: /^https?$/, error: 'a URL that begins with `https://` or `http://`' });
export const absolutePath = z.string().regex(/^\/[^\n,]*$/, 'a path that begins with `/` and has no comma');

export const debianPackage = z.string().regex(/^[a-z0-9][a-z0-9+.:=~-]+$/, 'the name of a Debian package');

/** Names, or patterns with `*`. Resolve them with `MachineSelector.select`. */
export const machinePatterns = z.array(z.string().min(1)).min(1);

/** Settings for Terraform, where `on` is a word like any other. */
export const freeForm = z.record(z.string(), z.unknown());

/** A setting for Helm, k3s or cloud-init, to be read as it would be in their own files. */
export const foreignValue = z.unknown().register(marks, { wordsAreBooleans: true });
export const foreignSettings = z.record(z.string(), foreignValue);

export const secretName = z
  .string()
  .regex(
    /^[a-zA-Z][a-zA-Z0-9_]{0,39}$/,
    "a secret's name: up to 40 letters, digits and `_`. Its value goes in TF_VAR_<name>",
  );

/** `{ secret: name }`. The loader notes every use, and a rule checks that the site declares the name. */
export const secretRef = z
  .strictObject(
    {
      secret: secretName
        .describe('The name of a secret that `site.yaml` declares.')
        .register(marks, { sensitive: true, secretName: true }),
    },
    '`{ secret: name }`, and put the value in TF_VAR_<name>',
  )
  .register(marks, { sensitive: true });

export const tag = z.string().regex(/^[a-z0-9_][a-z0-9_+.-]*$/, 'lower-case letters, digits and `_+.-`');

/** The keys of anything that a warning can be about. The loader acts on them, so the model need not. */
export const thingKeys = {
  ignore_warnings: z
    .array(z.string())
    .register(marks, { ruleNames: true })
    .optional()
    .describe('Rules whose warnings about it are not shown.'),
};
