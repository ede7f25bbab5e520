import { testHistories } from '../../histories';
import { describeAsRoot } from '../../support/network';

describeAsRoot('a short random history', () => testHistories({ seed: 3, count: 2, steps: 12 }));
