import type { Kind } from '../../../review/kind';
import { step } from './null-resource';
import { bookkeeping } from './terraform-data';

/** The types that belong to no platform. */
export const kinds: readonly Kind[] = [step, bookkeeping];
