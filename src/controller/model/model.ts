import { EventEmitter } from 'node:events';
import { Seals } from '../../enforce/records/seals.ts';
import type { Clock } from '../../kube/clock.ts';
import { Activities } from './activity.ts';
import { Claims } from './claims.ts';
import { Configs } from './configs.ts';
import { edit } from './edit.ts';
import type { ModelEvents, Urgency } from './events.ts';
import { Fights, Loops } from './fights.ts';
import { HealthTable } from './health.ts';
import { InterventionTable } from './interventions.ts';
import { Kinds, watchOf } from './kinds.ts';
import { isStarting, namespaceTopic, type Topic } from './known.ts';
import { Objects } from './objects.ts';
import { OnceMemory } from './once.ts';
import { Pairs } from './pairs.ts';
import type { PlanSettings } from './plan.ts';
import { Rollouts } from './rollouts.ts';
import type { Entry } from './rows.ts';
import { Sources } from './sources.ts';
import { Withholding } from './withholding.ts';

/** The model as decisions and reports see it: with no way to change it. */
export interface ModelView {
  readonly settings: Pick<PlanSettings, 'scope' | 'pruneDefaults'>;
  readonly seals: Pick<Seals, 'sign' | 'verify' | 'fits' | 'trustsRecord'>;
  readonly configs: Pick<Configs, 'all' | 'complete' | 'get' | 'find' | 'has' | 'watchFailure'>;
  readonly sources: Pick<Sources, 'namespaces' | 'namespaceOf' | 'identitiesOf' | 'ofType'>;
  readonly kinds: Pick<
    Kinds,
    | 'all'
    | 'get'
    | 'entries'
    | 'entriesOf'
    | 'namespaceEntry'
    | 'listed'
    | 'contentsOf'
    | 'patchTables'
    | 'otherPatchesOf'
  >;
  readonly health: Pick<HealthTable, 'of' | 'outcomeOf' | 'nextCheck'>;
  readonly claims: { readonly leftovers: Pick<Claims['leftovers'], 'of'> };
  readonly rollouts: Pick<Rollouts, 'of'>;
  readonly fights: Pick<Fights, 'at'>;
  readonly loops: Pick<Loops, 'at'>;
  readonly once: Pick<OnceMemory, 'hasMade' | 'remembers' | 'hasStarted' | 'isFromFormat1' | 'failure'>;
  readonly interventions: Pick<InterventionTable, 'hasPauses' | 'pausesOf' | 'approvedBy' | 'malformedOn'>;
}

/** All that the operator knows, in tables that are its only writers. It does no I/O and decides nothing. */
export class Model implements ModelView {
  readonly events: ModelEvents = new EventEmitter();
  readonly seals: Seals = new Seals();
  readonly configs: Configs = new Configs(this);
  readonly sources: Sources = new Sources(this);
  readonly pairs: Pairs = new Pairs(this);
  readonly kinds: Kinds = new Kinds(this);
  readonly claims: Claims = new Claims(this);
  readonly withholding: Withholding = new Withholding(this);
  readonly objects: Objects = new Objects(this);
  readonly health: HealthTable = new HealthTable(this);
  readonly activities: Activities = new Activities(this);
  readonly rollouts: Rollouts = new Rollouts(this);
  readonly fights: Fights = new Fights();
  readonly loops: Loops = new Loops();
  readonly once: OnceMemory = new OnceMemory(this);
  readonly interventions: InterventionTable = new InterventionTable(this);
  readonly settings: PlanSettings;
  readonly clock: Pick<Clock, 'now' | 'elapsed'>;

  constructor(settings: PlanSettings, clock: Pick<Clock, 'now' | 'elapsed'>) {
    this.settings = settings;
    this.clock = clock;
  }

  /** Renders and compares everything again. That writes nothing unless something was missed. */
  resync(): void {
    for (const config of this.configs.all) this.pairs.selectAll(config);
    for (const entry of this.kinds.entries()) this.entryChanged(entry, 'bulk');
  }

  announce(topic: Topic): void {
    this.events.emit('topic', topic);
  }

  /** For those who wait on this entry. */
  announceEntry(entry: Entry): void {
    this.announce(entry);
    if (entry.isNamespace) this.announce(namespaceTopic(entry.name));
  }

  /** What was decided about the entry no longer holds. */
  entryChanged(entry: Entry, urgency: Urgency): void {
    edit(entry).revision++;
    // The end of its kind's first list brings every entry up for a decision.
    if (!isStarting(watchOf(entry))) this.events.emit('entry', entry, urgency);
    this.announceEntry(entry);
  }
}
