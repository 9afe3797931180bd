import { isConfigKind } from '../../api/kinds.ts';
import type { Model } from '../../controller/model/model.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { andMore } from '../../controller/report/remarks.ts';
import type { FileTree } from './preview.ts';

// Where the operator stands still, a cluster keeps the objects of some earlier version, which the base does not tell.

/** The configs that are invalid or suspended, and the sources that a template rejects or fails for. */
export function standstillsIn({ configs }: Model, tree: FileTree): string[] {
  const valid = new Set(tree.configs.map(nameOfConfig));
  const given = tree.objects.flatMap(({ kind, metadata }) => (isConfigKind(kind) ? `${kind}/${metadata.name}` : []));
  return [
    ...given.filter((key) => !valid.has(key)),
    ...configs.all.flatMap(({ key, plan, failing }) =>
      plan.invalid || plan.suspended ? key : [...failing].map(({ source }) => `${key} for ${source}`),
    ),
  ];
}

export function noteOnEnded(before: readonly string[], after: readonly string[]): string | undefined {
  const lasting = new Set(after);
  const ended = before.filter((each) => !lasting.has(each)).sort();
  if (ended.length === 0) return undefined;
  return (
    `in the base, ${ended[0]}${andMore(ended.length)} is suspended, invalid or not rendered, so the cluster may have ` +
    'older objects of it, and this preview cannot show their deletion'
  );
}
