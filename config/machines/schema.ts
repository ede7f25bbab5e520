import * as z from 'zod';
import { debianPackage, freeForm, hostName, port, thingKeys } from '../format/values';

export const sshSchema = z.strictObject({
  user: z
    .string()
    .regex(/^\w[\w.@-]*$/, 'a user name')
    .optional()
    .describe('The user to log in as.'),
  port: port.optional().describe('The SSH port. Default: 22.'),
  jump: z
    .string()
    .regex(/^(\w[\w.-]*@)?[\w[][\w.:[\]-]*$/, 'the name of a node or machine, or `[user@]host[:port]`')
    .optional()
    .describe('A node, a machine or a host to connect through.'),
  host: z
    .string()
    .regex(/^[\w:][\w.:-]*$/, 'a host name or an address')
    .optional()
    .describe('The name or address to connect to, where that is not its own address.'),
});

const osSchema = z.strictObject({
  packages: z.array(debianPackage).optional().describe('Packages to install.'),
  sysctl: z
    .record(z.string().regex(/^\w[\w./-]*$/, 'a name such as `vm.swappiness`'), z.string().regex(/^.*$/, 'one line'))
    .optional()
    .describe('Kernel settings, by name.'),
  swap: z.boolean().optional().describe('`false` turns swap off for good. Default: left as it is.'),
  upgrades: z.boolean().optional().describe('Whether security updates install unattended. Default: left as it is.'),
});

/** The keys that a machine takes on either platform. */
export const machineKeys = {
  renamed_from: hostName.optional().describe('Its former name. The machine and its disks are kept.'),
  protect: z.boolean().optional().describe('Refuse to destroy it. Default: false.'),
  ssh: sshSchema.optional().describe("How Ansible reaches it, over the site's `ssh`."),
  os: osSchema.optional().describe('Settings that Ansible keeps in its operating system.'),
  managed: z
    .boolean()
    .optional()
    .describe('Whether Ansible looks after it. Default: if it has `os`, runs a service, or the site sets `timezone`.'),
  terraform: freeForm.optional().describe('Merged last into its Terraform block, for what the format does not cover.'),
  ...thingKeys,
};

export type Ssh = z.output<typeof sshSchema>;
export type Os = z.output<typeof osSchema>;
