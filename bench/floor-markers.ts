import { MANAGED_LABEL, RECORD_ANNOTATION } from '../src/api/markers.ts';
import type { KubeObject } from '../src/api/object.ts';
import { digest } from '../src/enforce/records/digest.ts';
import { encodeRecord } from '../src/enforce/records/record.ts';
import { configName } from './workloads.ts';

const ANY_DIGEST = digest('');

/** Adds markers of the size that nco's have. The report shows both sizes. */
export function marked(object: KubeObject, config: number, position: string): KubeObject {
  const record = encodeRecord({
    v: 1,
    id: ANY_DIGEST,
    config: `NamespaceConfig/${configName(config)}`,
    source: object.metadata.namespace ?? '',
    template: position,
    text: ANY_DIGEST,
  });
  object.metadata.labels = { [MANAGED_LABEL]: 'true' };
  object.metadata.annotations = { [RECORD_ANNOTATION]: record };
  return object;
}
