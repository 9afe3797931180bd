import type { TypeName } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { Condition } from '../../api/status.ts';
import { MAX_LISTED } from '../../controller/report/summary.ts';

/** Where an object stands, in the words of the status. */
export interface Standing {
  readonly state: string;
  readonly message?: string | undefined;
}

export interface ObjectName extends TypeName {
  readonly namespace?: string | undefined;
  readonly name: string;
}

export function standing(state: string, message?: string): Standing {
  return message ? { state, message } : { state };
}

/** What the running operator last wrote in one config's status. */
export class Reported {
  readonly objects: readonly (ObjectName & Standing)[];
  readonly ready: Condition | undefined;
  /** The status describes the present spec. */
  readonly isCurrent: boolean;
  /** An object that it does not name is in no trouble. */
  readonly namesAllTrouble: boolean;
  readonly #byKey: ReadonlyMap<string, Standing>;

  constructor({ metadata, status = {} }: Config) {
    this.ready = readyIn(status.conditions);
    this.isCurrent = status.observedGeneration === metadata.generation;
    this.objects = Object.entries(status.lockedResourceStatuses ?? {}).flatMap(([key, conditions]) => {
      const [, apiVersion, kind = '', namespace, name = ''] =
        /^(v1|[^/]+\/[^/]+)\/([^/]+)\/([^/]*)\/(.+)$/.exec(key) ?? [];
      const ready = readyIn(conditions);
      const named = apiVersion && { apiVersion, kind, namespace: namespace || undefined, name };
      return named && ready ? { ...named, ...standing(ready.reason, ready.message) } : [];
    });
    this.#byKey = new Map(this.objects.map((object) => [keyOfObject(object), standing(object.state, object.message)]));

    const { objects = 0, inSync = 0, failed = 0, drifted = 0 } = status;
    const troubled = this.objects.filter(({ state }) => state !== 'InSync');
    // The status lists the worst objects first. If it was cut only among the paused and the pending, nothing is lost,
    // since their markers show those states.
    const hadRoom = troubled.length < MAX_LISTED || troubled.some(({ state }) => /^(Paused|PrunePending)$/.test(state));
    const isAtWork = this.ready?.reason === 'Progressing' && inSync + troubled.length < objects;
    this.namesAllTrouble = this.isCurrent && hadRoom && failed + drifted <= troubled.length && !isAtWork;
  }

  about(object: ObjectName): Standing | undefined {
    return this.#byKey.get(keyOfObject(object));
  }
}

/** A key that is the same in every API version of the object's kind. */
export function keyOfObject({ apiVersion, kind, namespace = '', name }: ObjectName): string {
  return `${apiVersion.replace(/[^/]*$/, '')}${kind}/${namespace}/${name}`;
}

function readyIn(conditions: readonly Condition[] = []): Condition | undefined {
  return conditions.find(({ type }) => type === 'Ready');
}
