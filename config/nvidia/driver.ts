import type { Generation } from './cards';

export interface Driver {
  readonly branch: number;
  readonly module: 'open' | 'proprietary';
  /** The newest CUDA major that has code for all of the generations; none for Kepler. */
  readonly cuda: 12 | 13 | undefined;
  readonly serves: readonly Generation[];
}

/** Best first. 580 is the last branch for Maxwell to Volta, and the open module needs Turing or later. */
const DRIVERS: readonly Driver[] = [
  { branch: 595, module: 'open', cuda: 13, serves: ['turing', 'ampere', 'ada', 'hopper', 'blackwell'] },
  {
    branch: 580,
    module: 'proprietary',
    cuda: 12,
    serves: ['maxwell', 'pascal', 'volta', 'turing', 'ampere', 'ada', 'hopper'],
  },
  {
    branch: 470,
    module: 'proprietary',
    cuda: undefined,
    serves: ['kepler', 'maxwell', 'pascal', 'volta', 'turing', 'ampere'],
  },
];

/** A machine loads one driver for all its cards. Undefined when there is none that serves them all. */
export function chooseDriver(generations: readonly Generation[]): Driver | undefined {
  return DRIVERS.find((driver) => generations.every((generation) => driver.serves.includes(generation)));
}
