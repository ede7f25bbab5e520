import type { Platform } from '../platform';
import { kinds } from './kinds';

/** Its machines are another platform's, and it reads nothing from them. */
export const talos: Platform = { name: 'talos', kinds, observe: async () => undefined };
