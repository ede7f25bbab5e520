import { type Rule, rulesFor } from '../../diagnostics/rule';
import { guestRules } from './guests';
import { nameRules } from './names';
import { replicaRules } from './replicas';

export const linstorRules: readonly Rule[] = rulesFor('linstor', [...nameRules, ...replicaRules, ...guestRules]);
