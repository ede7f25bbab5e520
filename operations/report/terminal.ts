import picocolors from 'picocolors';
import type { Outage } from '../../config/availability/outage';
import { count } from '../../lib/wording';
import type { Meter } from './capacity';
import { statementsOfDoors } from './doors';
import { statementsOfExposures } from './exposures';
import type { HostReport, Report } from './report';
import { meterFigures, meterLabel, meterTone, type Statement, statementsOf, type Tone, VERDICTS } from './wording';

type Colors = ReturnType<typeof picocolors.createColors>;

const BAR_WIDTH = 20;
const LINE_WIDTH = 100;
const TOPIC_WIDTH = 9;
const MARKS: Record<Tone, string> = { good: '✓', warn: '!', bad: '✗' };

function paint(colors: Colors, tone: Tone, text: string): string {
  return { good: colors.green, warn: colors.yellow, bad: colors.red }[tone](text);
}

function wrap(text: string, indent: number): string {
  const lines = text.match(new RegExp(`\\S.{0,${LINE_WIDTH - indent - 1}}(?= |$)|\\S+`, 'g')) ?? [];
  return lines.join(`\n${' '.repeat(indent)}`);
}

function bar(meter: Meter, colors: Colors): string {
  if (meter.heldBy) return colors.dim('▒'.repeat(BAR_WIDTH));
  if (!meter.total) return ' '.repeat(BAR_WIDTH);
  const filled = Math.ceil(Math.min(1, meter.used / meter.total) * BAR_WIDTH);
  return paint(colors, meterTone(meter), '█'.repeat(filled)) + colors.dim('░'.repeat(BAR_WIDTH - filled));
}

function hostLines({ kind, name, address, capacity, machines }: HostReport, width: number, colors: Colors): string[] {
  const facts = [address, count(machines.length, kind === 'node' ? 'guest' : 'server')].filter(Boolean).join(', ');
  return [
    `${colors.bold(name)}  ${colors.dim(facts)}`,
    ...capacity.map((meter) => `  ${meterLabel(meter).padEnd(width)}  ${bar(meter, colors)}  ${meterFigures(meter)}`),
  ];
}

function statementLine({ tone, topic, text }: Statement, colors: Colors): string {
  const body = wrap(text.replaceAll('`', ''), 4 + TOPIC_WIDTH);
  return `  ${paint(colors, tone, MARKS[tone])} ${colors.dim(topic.padEnd(TOPIC_WIDTH))}${body}`;
}

function outageLines(outage: Outage, colors: Colors): string[] {
  const verdict = VERDICTS[outage.verdict];
  return [
    `${colors.bold(`Without ${outage.name}`)}, ${paint(colors, verdict.tone, verdict.text)}`,
    ...statementsOf(outage).map((statement) => statementLine(statement, colors)),
  ];
}

export function reportAsText(
  { site, description, hosts, outages, exposures, firewall }: Report,
  color: boolean,
): string {
  const colors = picocolors.createColors(color);
  const width = Math.max(0, ...hosts.flatMap(({ capacity }) => capacity.map((meter) => meterLabel(meter).length)));
  // A description is free text, and must not steer the terminal.
  const about = description ? [wrap(description.replace(/\p{Cc}+/gu, ' ').trim(), 0)] : [];
  const losses = statementsOfExposures(exposures).map((statement) => statementLine(statement, colors));
  const doors = statementsOfDoors(firewall).map((statement) => statementLine(statement, colors));
  const blocks = [
    [colors.bold(site), ...about],
    ...(hosts.length > 0 ? [] : [['The site has no nodes and no machines.']]),
    ...hosts.map((host) => hostLines(host, width, colors)),
    ...outages.map((outage) => outageLines(outage, colors)),
    ...(losses.length > 0 ? [[colors.bold("If a guest's node is lost with its disks"), ...losses]] : []),
    ...(doors.length > 0 ? [[colors.bold('What the firewall admits'), ...doors]] : []),
  ];
  return `${blocks.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
