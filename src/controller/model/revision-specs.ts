import { hash } from 'node:crypto';
import { isObject } from '../../api/object.ts';
import type { ConfigSpec, DeletionPolicy, TemplateSpec } from '../../api/spec.ts';
import { surveyTemplate } from '../../template/survey.ts';
import type { Progress } from './progress.ts';

// Which part of a spec goes by waves, and which takes effect at once.

/** Deleting even data, deleting what can be made again, and deleting nothing. */
const STRICTNESS: readonly (DeletionPolicy | undefined)[] = ['Delete', undefined, 'Orphan'];

export function stagedPartOf({ suspend, prune, wait, gatePods, rollout, ...staged }: ConfigSpec): ConfigSpec {
  return staged;
}

/** Part of the stored format. Equal specs are one revision, which is how a revert is known. */
export function revisionOf(spec: ConfigSpec): string {
  const sorted = (_: string, value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return hash('sha256', JSON.stringify(stagedPartOf(spec), sorted)).slice(0, 10);
}

/** Every source is on this spec. */
export function completedAt(spec: ConfigSpec): Progress {
  const complete = revisionOf(spec);
  return { complete, specs: { [complete]: stagedPartOf(spec) } };
}

/** An earlier revision, with all that takes effect at once taken from the newest spec. */
export function withImmediateSettings(earlier: ConfigSpec, newest: ConfigSpec): ConfigSpec {
  const staged = stagedPartOf(newest);
  const immediate = Object.entries(newest).filter(([field]) => !(field in staged));
  const templates = earlier.templates?.map((template, index) => {
    const policies = [template, ...successorsOf(index, earlier, newest)].map((each) => each.deletionPolicy);
    const deletionPolicy = STRICTNESS.findLast((policy) => policies.includes(policy));
    if (deletionPolicy === template.deletionPolicy) return template;
    const { deletionPolicy: _, ...rest } = template;
    return deletionPolicy ? { ...rest, deletionPolicy } : rest;
  });
  return { ...earlier, ...Object.fromEntries(immediate), ...(templates && { templates }) };
}

/** What has become of a template: one with its name or its text, or else any new one that may be it, edited. */
function successorsOf(index: number, earlier: ConfigSpec, newest: ConfigSpec): TemplateSpec[] {
  const [before = [], now = []] = [earlier.templates, newest.templates];
  const template = before[index] as TemplateSpec;
  const same = now.filter((each) => isSameTemplate(each, template));
  if (same.length > 0) return same;
  const kinds = kindsIn(template, earlier);
  return now.filter(
    (each, at) =>
      !before.some((other) => isSameTemplate(each, other)) &&
      ((at === index && now.length === before.length) || kindsIn(each, newest).some((kind) => kinds.includes(kind))),
  );
}

function isSameTemplate(a: TemplateSpec, b: TemplateSpec): boolean {
  return a.objectTemplate === b.objectTemplate || (a.name !== undefined && a.name === b.name);
}

function kindsIn({ objectTemplate }: TemplateSpec, { templateEngine = 'Go' }: ConfigSpec): string[] {
  return surveyTemplate(templateEngine, objectTemplate).objects.map(({ kind }) => kind);
}
