import { readInterventions } from '../../api/interventions.ts';
import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import { describePause } from '../../controller/decide/pauses.ts';
import { SUSPENDED, TARGET_MISSING } from '../../controller/model/outcome.ts';
import { nameOfConfig } from '../../controller/model/rows.ts';
import { maskNames } from '../../enforce/secrets.ts';
import { type Mark, pausesOn, tokenOf } from './marks.ts';
import { keyOfObject, type ObjectName, Reported, type Standing, standing } from './reported.ts';

export interface Row extends ObjectName, Standing {
  /** `<kind>/<name>`. */
  readonly config: string;
  /** Absent for an object that only the status names. */
  readonly source?: string | undefined;
  readonly sharedWith?: readonly string[] | undefined;
  /** The config holds only some fields of the object. */
  readonly patch?: true | undefined;
}

export const CONFIG_GONE = standing('ConfigGone', 'its config no longer exists, so nothing repairs or prunes it');
export const APPROVED = standing('Pending', 'its pruning is approved, and the operator has yet to do it');

interface Known {
  readonly config: Config;
  readonly reported: Reported;
  readonly pauseOn: ReturnType<typeof pausesOn>;
  readonly approved: ReadonlySet<string>;
  /** What its status names, and no list has shown yet. */
  readonly unseen: Map<string, ObjectName & Standing>;
}

/** Says whose an object is and where it stands, from its markers and its config's status. Nothing is rendered. */
export class Rows {
  readonly #configs = new Map<string, Known>();
  readonly #only: string | undefined;

  constructor(configs: readonly Config[], only: Config | undefined, now: number) {
    this.#only = only && nameOfConfig(only);
    for (const config of configs) {
      const reported = new Reported(config);
      const unseen = new Map(reported.objects.map((object) => [keyOfObject(object), object]));
      const { approved } = readInterventions(config.metadata.annotations);
      this.#configs.set(nameOfConfig(config), { config, reported, unseen, approved, pauseOn: pausesOn(config, now) });
    }
  }

  /** One for each mark, but none for another config's. The object's metadata is enough. */
  of(object: KubeObject, marks: readonly Mark[]): Row[] {
    const { apiVersion, kind, metadata } = object;
    const named = maskNames(
      { apiVersion, kind, namespace: metadata.namespace, name: metadata.name },
      metadata.annotations,
    );
    return marks.flatMap((mark) => {
      const { config, source, shared: sharedWith, patch } = mark;
      const keys = [config, ...(sharedWith ?? [])].filter((key) => key === (this.#only ?? key));
      if (keys.length === 0) return [];
      const known = keys.flatMap((key) => this.#configs.get(key) ?? []);
      const [first] = known;
      markAsSeen(known, keyOfObject(named));
      const told = first?.reported.isCurrent ? first.reported.about(named) : undefined;
      // The status has one entry for a patch, however many sources have a part in it.
      const mayBeAnothers = marks.length > 1 && /^(Paused|PrunePending|PruneBlocked)$/.test(told?.state ?? '');
      const stands = first ? standingOf(first, object, mark, mayBeAnothers ? undefined : told) : CONFIG_GONE;
      return { ...named, config, source, sharedWith, patch, ...stands };
    });
  }

  /** What only a status names: objects that could not be created, are only audited, or are another config's. */
  unseen(): Row[] {
    return [...this.#configs]
      .filter(([key]) => key === (this.#only ?? key))
      .flatMap(([config, { unseen }]) =>
        [...unseen.values()].map(({ state, message, ...named }) => ({
          ...named,
          config,
          patch: state === TARGET_MISSING.reason || undefined,
          state,
          message,
        })),
      );
  }
}

/** The object's row speaks for its first config. A sharer that is in trouble over it still gets a row of its own. */
function markAsSeen(known: readonly Known[], key: string): void {
  for (const [i, { unseen }] of known.entries()) if (i === 0 || unseen.get(key)?.state === 'InSync') unseen.delete(key);
}

function standingOf(known: Known, object: KubeObject, mark: Mark, told: Standing | undefined): Standing {
  const { config, reported, pauseOn, approved } = known;
  const pause = pauseOn(object, mark);
  const isApproved = approved.size > 0 && approved.has(tokenOf(object.metadata.uid ?? '', mark) ?? '');
  if (isApproved && !pause && !config.spec?.suspend && (!told || waitsForGuards(told))) return APPROVED;
  if (told) return told;
  if (config.spec?.suspend) return standing(SUSPENDED.reason, SUSPENDED.message);
  if (pause) return standing('Paused', describePause(pause));
  if (object.metadata.deletionTimestamp && !mark.patch) return standing('DeletionPending', 'it is being deleted');
  if (mark.unwantedSince) {
    const state = reported.objects.some((each) => each.state === 'PruneBlocked') ? 'PruneBlocked' : 'PrunePending';
    return standing(state, `no longer rendered since ${mark.unwantedSince}`);
  }
  if (reported.namesAllTrouble) return standing('InSync');
  return standing('Unknown', "its config's status is behind, or has no room to name every object in trouble");
}

/** The two states that an approval ends. */
export function waitsForGuards({ state }: Standing): boolean {
  return state === 'PrunePending' || state === 'PruneBlocked';
}
