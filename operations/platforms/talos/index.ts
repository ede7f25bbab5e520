import type { Judgement, Platform } from '../platform';
import { kinds } from './kinds';
import { ClusterSurvey } from './survey';

/** Its machines are another platform's, so it comes after those. */
export const talos: Platform = {
  name: 'talos',
  kinds,
  async observe(scene) {
    const surveys = (scene.site.talos?.clusters ?? []).map((cluster) => new ClusterSurvey(cluster, scene));
    if (scene.command === 'down' || surveys.length === 0) return undefined;
    return {
      tailor: (stack) => surveys.forEach((survey) => survey.tailor(stack)),
      recover: async (plan) => (await Promise.all(surveys.map((survey) => survey.recover(plan)))).flat(),
      async judge(changes, plan) {
        const all: Judgement[] = [];
        for (const survey of surveys) all.push(await survey.judge(all.at(-1)?.changes ?? changes, plan));
        return {
          changes: all.at(-1)?.changes ?? changes,
          refusals: all.flatMap(({ refusals = [] }) => refusals),
          warnings: all.flatMap(({ warnings = [] }) => warnings),
          down: all.flatMap(({ down = [] }) => down),
        };
      },
      recheck: async () => surveys.forEach((survey) => survey.requireAnswers()),
      pulseOf: (machine) => surveys.map((survey) => survey.pulseOf(machine)).find(Boolean),
    };
  },
};
