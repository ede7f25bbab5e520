import { testHistories } from '../histories';
import { describeAsRoot } from '../support/network';

describeAsRoot('a long random history', () => testHistories({ seed: 101, count: 4, steps: 40 }));
