import type { Block, Stack } from '../../../clients/engine/stack';
import { joined } from '../judgements';
import type { Judgement, Platform, Survey } from '../platform';
import { keysAt } from './addresses';
import { Custody } from './custody';
import { kinds } from './kinds';
import { ClusterSurvey } from './survey';
import { supplyToken } from './token';

/** Its machines are another platform's, so it comes after those. */
export const talos: Platform = {
  name: 'talos',
  kinds,
  async observe(scene) {
    const clusters = scene.site.talos?.clusters ?? [];
    if (clusters.length === 0) return [];
    supplyToken(scene);
    // It keeps a plain deploy from making keys where there is a file of them. siteform's own take the file's.
    const lift = (stack: Stack): void => {
      for (const { name } of clusters) delete (stack.block(keysAt(name))?.lifecycle as Block).postcondition;
    };
    if (scene.command === 'down') return [{ tailor: lift }];
    const surveys: ClusterSurvey[] = [];
    for (const cluster of clusters) surveys.push(new ClusterSurvey(cluster, scene, await Custody.of(cluster, scene)));
    const whole: Survey = {
      repairs: surveys.flatMap(({ custody }) => custody.repairs),
      tailor(stack) {
        lift(stack);
        for (const survey of surveys) survey.tailor(stack);
      },
      recover: async (plan) => (await Promise.all(surveys.map((survey) => survey.recover(plan)))).flat(),
      async judge(changes, plan) {
        const all: Judgement[] = [];
        for (const survey of surveys) all.push(await survey.judge(all.at(-1)?.changes ?? changes, plan));
        return { ...joined(all), changes: all.at(-1)?.changes ?? changes };
      },
      departures: () => surveys.flatMap((survey) => survey.departures()),
      recheck: async () => surveys.forEach((survey) => survey.requireAnswers()),
      pulseOf: (machine) => surveys.map((survey) => survey.pulseOf(machine)).find(Boolean),
    };
    return [whole];
  },
};
