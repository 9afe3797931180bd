import { structuredPatch } from 'diff';
import { groupKind, type Json, type KubeObject } from '../../api/object.ts';
import type { Job } from '../../controller/decide/step.ts';
import { secretsAround, shownRef } from '../../controller/model/secrets.ts';
import { manifestOf } from '../../enforce/requests/requests.ts';
import type { Content } from '../../enforce/snapshot.ts';
import type { ObjectRef } from '../../kube/resource.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { masked, withoutSameAnnotations } from '../dry-run/masking.ts';
import type { Paint } from './terminal.ts';

const GAP = '...';

export function diffLines(job: Job, from: Content | undefined, to: Content, paint: Paint): string[] {
  return paintDiff(objectDiff(shownRef(job.entry, job.resource), from, to, secretsAround(job.entry)), paint);
}

/** A unified diff of one object as YAML, with Secret values hidden. */
export function objectDiff(
  ref: ObjectRef,
  from: Content | undefined,
  to: Content,
  secrets: readonly string[],
): string[] {
  const isSecret = groupKind(ref.resource) === 'Secret';
  const shown = (side: Content, other: Content | undefined): KubeObject =>
    manifestOf(ref, isSecret && other ? withoutSameAnnotations(side, other) : side);
  return unifiedDiff(...masked(from && shown(from, to), shown(to, from), isSecret, secrets), 3);
}

/** Each line begins with `+`, `-` or a space, and then a space. */
export function unifiedDiff(from: Json | undefined, to: Json | undefined, context: number): string[] {
  const [before, after] = [from, to].map((side) => (side ? writeYaml(side, { blocks: true }) : ''));
  const { hunks } = structuredPatch('', '', before ?? '', after ?? '', '', '', { context });
  return hunks.flatMap((hunk, i) => [
    ...(i > 0 ? [`  ${GAP}`] : []),
    ...hunk.lines.map((line) => `${line[0]} ${line.slice(1)}`),
  ]);
}

export function paintDiff(lines: readonly string[], paint: Paint): string[] {
  return lines.map((line) => {
    if (line[0] !== ' ') return paint(line[0] === '+' ? 'green' : 'red', `  ${line}`);
    return line === `  ${GAP}` ? paint('dim', `  ${line}`) : `  ${line}`;
  });
}
