import { structuredPatch } from 'diff';
import type { Json, KubeObject } from '../../api/object.ts';
import type { Job } from '../../controller/decide/step.ts';
import { secretsAround, shownRef } from '../../controller/model/secrets.ts';
import { manifestOf } from '../../enforce/requests/requests.ts';
import type { Content } from '../../enforce/snapshot.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { masked, withoutSameAnnotations } from '../dry-run/masking.ts';
import type { Paint } from './terminal.ts';

/** A unified diff of one object as YAML, with Secret values hidden. */
export function diffLines(job: Job, from: Content | undefined, to: Content, paint: Paint): string[] {
  const isSecret = job.entry.kind.type === 'Secret';
  const shown = (side: Content, other: Content | undefined): KubeObject =>
    manifestOf(shownRef(job.entry, job.resource), isSecret && other ? withoutSameAnnotations(side, other) : side);
  const sides = masked(from && shown(from, to), shown(to, from), isSecret, secretsAround(job.entry));
  const [before, after] = sides.map((side: Json | undefined) =>
    side === undefined ? '' : writeYaml(side, { blocks: true }),
  );
  const { hunks } = structuredPatch('', '', before ?? '', after ?? '', '', '', { context: 3 });
  return hunks.flatMap((hunk, i) => [
    ...(i > 0 ? [paint('dim', '    ...')] : []),
    ...hunk.lines.map((line) => {
      const text = `  ${line[0]} ${line.slice(1)}`;
      return line[0] === ' ' ? text : paint(line[0] === '+' ? 'green' : 'red', text);
    }),
  ]);
}
