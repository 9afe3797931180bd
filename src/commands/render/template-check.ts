import { groupKind, isObject, type KubeObject } from '../../api/object.ts';
import type { Policy } from '../../enforce/policy.ts';
import { missingValueInName } from '../../enforce/refusals.ts';
import { duplicateKeys } from '../../manifests/schema/duplicate-keys.ts';
import type { Finding } from '../../manifests/schema/finding.ts';
import { illegalNames } from '../../manifests/schema/names.ts';
import { admitOffline, describeObject } from './admit.ts';
import type { Printed } from './printed.ts';
import type { Offline } from './renderer.ts';

/** One template's result for one source. */
export interface TemplateResult {
  readonly objects: readonly KubeObject[];
  readonly printed: Printed;
  /** The only namespace that the objects may be in. */
  readonly confinement: string | undefined;
  /** The source's name, if it is a retained Namespace. */
  readonly retained: string | undefined;
  /** Whether the template has read a Secret other than this object. */
  readonly isCopy: (object: KubeObject) => boolean;
  /** Whether text from the source or a lookup has put the object with this index into a guarded namespace. */
  isSteered(index: number): boolean;
  /** Names the config, the template, perhaps a line of it, and the source. */
  subject(line?: number): string;
  /** Hides the values of the Secrets that the template read. */
  mask(message: string): string;
}

/** Checks what one template renders. A mistake in its text is the same for every source, so it warns of each once. */
export class TemplateCheck {
  private readonly outlines = new Set<string>();
  private readonly warned = new Set<string>();
  private readonly policy: Policy;
  private readonly offline: Offline;

  constructor(policy: Policy, offline: Offline) {
    this.policy = policy;
    this.offline = offline;
  }

  /** Gives the objects that the operator would send to the server. */
  admit(rendering: TemplateResult): KubeObject[] {
    this.checkKeys(rendering);
    return rendering.objects.flatMap((rendered, index) => {
      const word = ({ path, message }: Finding): string => {
        const subject = rendering.subject(rendering.printed.lineOf(index, path));
        return `${subject}: ${rendering.mask(`${describeObject(rendered)}: ${message}`)}`;
      };
      const unnamed = missingName(rendered, this.offline.catalog.find(rendered)?.namespaced);
      if (unnamed) this.offline.report.error(word(unnamed));
      const admitted = unnamed
        ? undefined
        : admitOffline(rendered, rendering.isSteered(index), rendering, this.offline);
      if (admitted) this.checkObject(admitted, word);
      return admitted ? [admitted] : [];
    });
  }

  private checkObject(object: KubeObject, word: (finding: Finding) => string): void {
    const { catalog, schemas, report } = this.offline;
    const traits = { namespaced: catalog.find(object)?.namespaced === true, custom: schemas.isCustom(object) };
    for (const finding of illegalNames(object, traits)) report.error(word(finding));
    for (const finding of [...schemas.findings(object), ...endlessJob(object, this.policy)]) {
      if (isNew(this.warned, `${object.kind}: ${finding.message}`)) report.warn(word(finding));
    }
  }

  private checkKeys({ printed, subject, mask }: TemplateResult): void {
    if (!isNew(this.outlines, printed.outline)) return;
    for (const { offset, message } of printed.documents.flatMap((document) => duplicateKeys(document))) {
      const line = printed.lineAt(offset);
      if (isNew(this.warned, `${line}: ${message}`)) this.offline.report.warn(`${subject(line)}: ${mask(message)}`);
    }
  }
}

/** The cluster deletes such a Job when it has ended, and the operator would then make it again. */
function endlessJob(object: KubeObject, { mode }: Policy): Finding[] {
  const isRemade = mode === 'Enforce' || mode === 'Exact' || mode === 'CreateOnly';
  const hasTtl = isObject(object.spec) && object.spec.ttlSecondsAfterFinished !== undefined;
  if (groupKind(object) !== 'Job.batch' || !hasTtl || !isRemade) return [];
  const message =
    'it would run again each time that ttlSecondsAfterFinished deletes it; set mode: Once on the template';
  return [{ path: ['spec', 'ttlSecondsAfterFinished'], message }];
}

function missingName(object: KubeObject, namespaced: boolean | undefined): Finding | undefined {
  const message = missingValueInName(object);
  if (message === undefined) return undefined;
  if (object.metadata.name.includes('<no value>')) return { path: ['metadata', 'name'], message };
  return namespaced === false ? undefined : { path: ['metadata', 'namespace'], message };
}

/** Remembers the key. */
function isNew(seen: Set<string>, key: string): boolean {
  return !seen.has(key) && Boolean(seen.add(key));
}
