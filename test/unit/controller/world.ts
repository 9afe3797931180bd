import { CONFIG_KIND_NAMES, CONFIG_KINDS } from '../../../src/api/kinds.ts';
import { RETAINED_LABEL } from '../../../src/api/markers.ts';
import { groupKind, isObject } from '../../../src/api/object.ts';
import { decideLife } from '../../../src/controller/decide/config/lifecycle.ts';
import { decide } from '../../../src/controller/decide/decide.ts';
import { isRest } from '../../../src/controller/decide/step.ts';
import { Model } from '../../../src/controller/model/model.ts';
import { sourceOf } from '../../../src/controller/model/pairs.ts';
import { manifestOf } from '../../../src/enforce/requests/requests.ts';
import { sourceKey } from '../../../src/select/source.ts';
import { createEngines } from '../../../src/template/engines.ts';
import { FakeClock } from './clock.ts';

export const HEALTHY = { synced: true, healthy: true, error: undefined };
export const LISTING = { synced: false, healthy: false, error: undefined };
export const BROKEN = { synced: true, healthy: false, error: new Error('no answer') };
export const ON = { picked: 'yes' };

const engines = createEngines();
const keyOf = (object) => `${groupKind(object)}/${object.metadata.namespace ?? ''}/${object.metadata.name}`;
const fieldsOf = (value) =>
  isObject(value) ? Object.fromEntries(Object.entries(value).map(([key, each]) => [`f:${key}`, fieldsOf(each)])) : {};

/**
 * A real Model with no I/O, and the objects that a cluster would hold. Watches are healthy until a test says otherwise.
 *
 *   const world = await World.with(group('team', ON), groupConfig('a', ON, [namespace('{{ .Name }}')]));
 *   world.remove(group('team'));
 *   expect(world.next(namespace('team'))).toMatchObject({ do: 'delete' });
 */
export class World {
  readonly clock = new FakeClock();
  readonly stored = new Map();
  model: Model;
  #settings;
  #version = 1;
  #lists = true;

  /** Everything is rendered and written. */
  static async with(...objects) {
    return new World().put(...objects).settle();
  }

  constructor({ namespaces = [], pruneDefaults = {} } = {}) {
    this.#settings = { scope: { allowSystemNamespaces: false, namespaces }, engines, pruneDefaults };
    this.restart();
  }

  /** A new model, which has rendered nothing. Without `listed`, no managed kind is listed until `list()`. */
  restart({ listed = true } = {}) {
    const model = new Model(this.#settings, this.clock);
    this.#lists = listed;
    this.model = model;
    for (const kind of ['Namespace', 'Group', 'User']) this.watchSources(kind, HEALTHY);
    for (const kind of CONFIG_KIND_NAMES) model.configs.setWatch(kind, HEALTHY);
    for (const object of this.stored.values()) this.#tell(object);
    return this;
  }

  /** Creates or replaces sources, configs and other objects. A config starts with its finalizer. */
  put(...objects) {
    for (const object of objects) {
      const before = this.stored.get(keyOf(object));
      const { uid = `uid-${this.#version}`, generation = 0 } = before?.metadata ?? {};
      const finalizer = CONFIG_KINDS[object.kind]?.finalizer;
      const metadata = { uid, generation: generation + 1, ...(finalizer && { finalizers: [finalizer] }) };
      const stored = structuredClone({ status: before?.status, ...object });
      stored.metadata = { ...metadata, ...stored.metadata, resourceVersion: String(++this.#version) };
      this.stored.set(keyOf(object), stored);
      this.#tell(stored);
    }
    return this;
  }

  /** Replaces these fields of a stored object, or of its metadata. */
  edit(object, { metadata = {}, ...fields }) {
    const stored = this.get(object);
    return this.put({ ...stored, ...fields, metadata: { ...stored.metadata, ...metadata } });
  }

  /** Marks it as being deleted, as a finalizer would have it. */
  terminate(object, metadata = {}) {
    return this.edit(object, { metadata: { deletionTimestamp: '2030-01-01T00:00:00Z', ...metadata } });
  }

  remove(...objects) {
    const { configs, sources, kinds } = this.model;
    for (const object of objects) {
      this.stored.delete(keyOf(object));
      const kind = kinds.get(groupKind(object));
      const metadata = { ...object.metadata, resourceVersion: String(++this.#version) };
      for (const set of sources.ofType(groupKind(object)))
        sources.put(set, set.collections[0], sourceKey(metadata), undefined);
      if (kind) this.model.objects.left(kind, { ...object, metadata });
      if (object.kind in CONFIG_KINDS) configs.remove(this.config(object));
    }
    return this;
  }

  get = (object) => this.stored.get(keyOf(object));
  config = ({ kind, metadata }) => this.model.configs.get(`${kind}/${metadata.name}`);
  entry = (object) => [...this.model.kinds.entries()].find(({ identity }) => identity === keyOf(object));
  life = (config) =>
    decideLife(this.config(config), this.model, { wall: this.model.clock.now(), elapsed: this.model.clock.elapsed() });

  list() {
    this.#lists = true;
    this.#listNewKinds();
    return this;
  }

  watchSources(kind, state) {
    const set = this.model.sources.setOf(kind);
    for (const collection of set.collections) this.model.sources.setWatch(collection, state);
    return this;
  }

  /** An ObjectConfig has no sources until this lists them. */
  listSources(config, state = HEALTHY) {
    const set = this.config(config).sources;
    for (const object of this.stored.values())
      if (groupKind(object) === set.type)
        this.model.sources.put(set, set.collections[0], sourceKey(object.metadata), structuredClone(object));
    this.model.sources.setWatch(set.collections[0], state);
    return this;
  }

  watchKind(type, state) {
    const kind = this.model.kinds.of(type);
    this.model.kinds.setWatch(kind, [...kind.watches.keys()][0], state);
    return this;
  }

  /** Renders what is due, of these configs or of all. */
  async render(...configs) {
    for (const config of configs.length > 0 ? configs.map(this.config) : this.model.configs.all)
      for (const pair of [...config.rendering.keys()]) await this.#render(pair);
    this.#listNewKinds();
    return this;
  }

  /** Renders, and writes each object that a template wants. It prunes nothing. */
  async settle() {
    for (let round = 0; round < 3; round++) {
      await this.render();
      for (const config of this.model.configs.all) this.#recordKinds(config);
      for (const entry of [...this.model.kinds.entries()]) {
        const { step } = entry.claims.length > 0 ? this.#run(entry, {}) : {};
        if (step?.target) this.#write(step);
      }
    }
    return this;
  }

  /** One decision, with no effect. */
  decide(entry, findings = {}) {
    const now = { wall: this.clock.now(), elapsed: this.clock.elapsed() };
    return decide({ entry, model: this.model, findings, now });
  }

  /**
   * Decides until the object rests or a request would change it, and gives that step with the first outcome. The
   * server agrees to each question, unless `findings` has another answer. Of the writes, only `mark` is carried out.
   */
  next(object, findings = {}) {
    const entry = this.entry(object);
    const { step, asked } = this.#run(entry, findings);
    return { ...(entry.unwanted ?? entry.claims[0])?.outcome, ...step, asked };
  }

  #run(entry, given) {
    const asked = [];
    let findings = given;
    while (asked.length < 20) {
      const { step, outcomes } = this.decide(entry, findings);
      for (const [subject, outcome] of outcomes) this.model.claims.setOutcome(subject, outcome);
      const answer = isRest(step) ? undefined : this.#answers(entry)[step.do];
      if (!answer) return { step, asked };
      asked.push(step.do);
      findings = { ...findings, ...answer(step) };
    }
    throw new Error(`${entry.identity} never rests: ${asked}`);
  }

  #answers(entry) {
    const { objects, configs, activities } = this.model;
    const stored = this.stored.get(entry.identity);
    const crd = { present: true, uid: '', created: 0 };
    return {
      read: () => objects.read(entry, stored, objects.tick) ?? { justRead: true },
      confirm: () => ({ confirmedAt: this.clock.elapsed() }),
      checkCrds: ({ sources }) => ({ crds: new Map([[sources, sources.collections.map(() => crd)]]) }),
      learnBaseline: ({ baseline }) => objects.setBaseline(entry, baseline),
      setRecord: ({ record }) => objects.setRecord(entry, record),
      useKind: ({ config, resource }) => configs.useKind(config, resource) ?? this.#recordKinds(config),
      clearDrift: () => activities.driftDealtWith(entry),
      follow: () => activities.followed(entry),
      unfollow: () => activities.unfollowed(entry),
      lookInside: () => ({
        contents: { objects: this.#residentsOf(entry), unlisted: [], at: this.clock.elapsed() },
      }),
      mark: ({ ownership: { record } }) => {
        objects.setRecord(entry, record);
        const annotations = { ...stored.metadata.annotations, 'nco.redhatcop.redhat.io/record': record };
        const { [RETAINED_LABEL]: _, ...labels } = stored.metadata.labels;
        if (JSON.parse(record).retained) labels[RETAINED_LABEL] = 'true';
        this.edit(stored, { metadata: { annotations, labels } });
      },
    };
  }

  #residentsOf({ isNamespace, name }) {
    return [...this.stored.values()].filter(({ metadata }) => isNamespace && metadata.namespace === name);
  }

  #write({ job: { entry, resource }, target: { content, manager, record } }) {
    const object = manifestOf(entry.refAs(resource), content);
    object.metadata.managedFields = [{ manager, operation: 'Apply', fieldsV1: fieldsOf(content) }];
    const { objects } = this.model;
    this.put(object);
    objects.written(entry, this.get(object), objects.tick, { adopted: manager !== 'nco', record });
    objects.setBaseline(entry, '');
  }

  async #render(pair) {
    const source = { kind: pair.config.sources.kind, object: sourceOf(pair) };
    const lookup = ({ name, namespace, ...type }) => this.get({ ...type, metadata: { name, namespace } }) ?? {};
    const [wanted, errors] = [[], []];
    for (const { template, policy } of pair.config.plan.templates) {
      const { objects = [], unresolved, failure } = await template.render(source, lookup);
      if (failure) errors.push({ template: policy.index, source: pair.source, message: failure.message });
      for (const object of objects) {
        const { namespace = '', name } = object.metadata;
        const { resource } = this.model.kinds.of(object);
        const desired = this.model.objects.snapshots.desired(object);
        wanted.push({ policy, resource, namespace, name, desired, unresolved: unresolved?.get(object) });
      }
    }
    const trouble = errors.length > 0 ? { errors, transient: false, rejected: [], standIns: [] } : undefined;
    const when = { revision: pair.revision, began: this.clock.elapsed() };
    this.model.pairs.commit(pair, { wanted, trouble, inputs: [], sourceDepth: 0, lookupDepth: 0, ...when }, 'bulk');
  }

  #recordKinds(config) {
    const managedKinds = [...config.kinds.values()];
    this.get(config.object).status = { objects: 0, managedKinds };
    this.model.configs.recorded(config, managedKinds);
  }

  #tell(stored) {
    const object = structuredClone(stored);
    const { configs, sources, kinds, objects } = this.model;
    const kind = kinds.get(groupKind(object));
    if (kind && this.#lists) objects.seen(kind, stored);
    for (const set of sources.ofType(groupKind(object)))
      sources.put(set, set.collections[0], sourceKey(object.metadata), object);
    if (object.kind in CONFIG_KINDS) configs.observe(object);
    this.#listNewKinds();
  }

  #listNewKinds() {
    for (const kind of this.model.kinds.all) {
      if (!this.#lists || kind.listedAt > 0) continue;
      const began = this.model.objects.listBegan(kind);
      for (const object of this.stored.values())
        if (groupKind(object) === kind.name) this.model.objects.seen(kind, object, began);
      this.watchKind(kind.resource, HEALTHY);
    }
  }
}
