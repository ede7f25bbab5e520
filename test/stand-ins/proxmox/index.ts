/**
 * A stand-in for Proxmox VE, written from its source. A guest is named by its VMID or its name.
 *
 * What an administrator does by hand (by-hand.ts), none of which is in `pve.requests`:
 *   attach(guest, slot, { sizeGb, storage, owner })   a new volume; with `owner`, another VMID's, as the CSI driver's are
 *   detach(guest, slot)                               leaves it as unusedN; detaching that deletes it
 *   set(guest, options), retag(guest, tags), eject(guest), lock(guest, reason), unlock(guest)
 *   start(guest), stop(guest)                         `stop` is a clean shutdown
 *   migrate(guest, node), failover(guest, node)       `failover` also takes it off a node that is offline
 *   makeGuest(vmid, { name, type, node, config }), delete(guest)
 *   clone(guest, vmid, name)                          new MACs and UUID; the same tags, notes and `meta`
 *   restore(backUp(guest), { vmid, node, unique })    the same MACs and UUID, unless `unique`
 *   runJob(id)                                        runs a backup job now
 *   leaveDraft(node, settings)                        edits a node's network, and does not apply it
 *   call(method, path, params)                        anything else
 *
 * What can go wrong:
 *   nodes.get(name).online = false                    595 for its calls; its guests are listed as `unknown`, with no name
 *   guest(guest).ignoresShutdown = true               a shutdown fails, or with `forceStop` or under HA cuts the power
 *   storages.offlineServers, checksums                a storage's server is down; a download is not what was expected
 *   fail(line), hang(line), failTask(type), holdTask(type)
 *
 * What happened:
 *   requests, writes(), tasks.all
 *   powerCuts, shutdowns, boots                       VMIDs, in order
 *   disks(guest), storages.volumes                    a volume's `serial` stands for itself, and `data` for what it holds
 *   guest(guest).config, .pending, .pendingRemovals   what it runs with, and what waits for its next start
 *   backupJobs, archives, authority                   the last is the fingerprint of the cluster's root CA
 *   firewall, nodes.get(name).firewall, guestFirewalls   the files, and `admits({ from, to, protocol, port })` for their effect
 *   nodes.get(name).interfaces, .draft, .bridges      its network; `lockouts` has the nodes that a reload cut off
 *   storages.get(id).options, .secrets                a deleted storage's volumes and archives stay, with `strandedAt`
 *   the events `start`, `stop` and `destroy`, with the guest, and `answer`, with the request
 */
export type { Backup } from './backups';
export type { Guest, Node } from './cluster';
export { clusters, fresh, freshlyInstalled, gpu, unprepared } from './clusters';
export type { ClusterDescription } from './description';
export type { Question } from './firewall/evaluate';
export { GiB, parseProperties } from './properties';
export { type LoggedRequest, Proxmox } from './proxmox';
export { hasSpec } from './spec';
export type { Volume } from './storages';
