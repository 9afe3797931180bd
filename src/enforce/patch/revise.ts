import { type Json, sameJson } from '../../api/object.ts';
import { type Declared, type Field, needsOnlyPresence, shortfall } from './fields.ts';
import type { LostRecord } from './lost-record.ts';
import { describePlace, type Place, placeId, setAt, valueAt } from './places.ts';
import { digestOfValue, type HeldField, type PatchPart, type PatchRecord } from './record.ts';
import { isStillOurs, type PatchTarget, undo } from './undo.ts';

/** What one template declares for one source. */
export interface Declaration extends Declared {
  readonly orphan: boolean;
  readonly expires?: string | undefined;
}

/** All that one source wants now. With no declarations, its part is withdrawn. */
export interface DesiredFields {
  readonly source: string;
  readonly declarations: readonly Declaration[];
  /** Whether a field that is no longer declared must be kept all the same, because that is not known for sure. */
  keeps?(field: HeldField): boolean;
  /** What is withdrawn stays on the object. */
  readonly leaves?: boolean;
}

/** Who else has a say in the object. */
export interface Neighbours {
  /** Other configs' patches on it. */
  readonly records: readonly PatchRecord[];
  /** The patches that deleted configs have left on it. Whoever holds their fields next inherits the former values. */
  readonly abandoned?: readonly PatchRecord[];
  /** Whether another patch declares this field, and is about to hold it. */
  awaits(id: string): boolean;
  /** The value that a template which manages the object enforces there. */
  managedAt(place: Place): { readonly value: Json; readonly by: string } | undefined;
  /** Whether a template that manages the object declares the very value that is held, enforced or not. */
  declares?(field: HeldField): boolean;
  /** The config that wrote this field of its managed object, while its errors hide whether it enforces it. */
  hiddenHolderAt?(place: Place): string | undefined;
}

export interface Situation extends PatchTarget {
  readonly config: string;
  readonly parts: readonly PatchPart[];
  readonly isSecret: boolean;
  readonly lostRecord?: LostRecord | undefined;
  /** Shortfalls that are the server's own doing. */
  readonly baseline: string | undefined;
  readonly neighbours: Neighbours;
}

export interface Revised {
  readonly parts: readonly PatchPart[];
  /** The declared fields that are held. */
  readonly held: readonly Field[];
  /** Those of them that the object lacked. */
  readonly set: readonly Field[];
  /** Why a declaration does not get all of its fields. */
  readonly conflicts: ReadonlyMap<Declaration, string>;
}

/** Changes the content to what these sources want, and gives the config's new record. Other sources' parts stay. */
export function revise(situation: Situation, desired: readonly DesiredFields[]): Revised {
  const revision = new Revision(situation);
  for (const fields of desired) revision.apply(fields);
  return revision.result();
}

class Revision {
  readonly #situation: Situation;
  readonly #parts: Map<string, PatchPart>;
  /** By the field's id, and then by who holds it. */
  readonly #holders = new Map<string, Map<string, HeldField>>();
  readonly #abandoned: ReadonlyMap<string, HeldField>;
  readonly #accepted: ReadonlySet<string>;
  readonly #held: Field[] = [];
  readonly #set: Field[] = [];
  readonly #conflicts = new Map<Declaration, string>();
  #hiddenLength: number;

  constructor(situation: Situation) {
    this.#situation = situation;
    this.#parts = new Map(situation.parts.map((part) => [part.source, part]));
    const left = situation.neighbours.abandoned?.flatMap(({ parts }) => parts.flatMap(({ fields }) => fields)) ?? [];
    const inheritable = left.filter((field) => !field.orphan && isUntouched(situation, field));
    this.#abandoned = new Map(inheritable.map((field) => [placeId(field.path), field]));
    const own = situation.isSecret ? situation.parts.flatMap(({ fields }) => fields) : [];
    this.#hiddenLength = own.reduce((sum, { hidden = '' }) => sum + hidden.length, 0);
    this.#accepted = new Set(situation.baseline?.split(' '));
    for (const { config, parts } of [situation, ...situation.neighbours.records])
      for (const { source, fields } of parts) this.#register(`${config} for ${source}`, fields);
  }

  result(): Revised {
    const parts = [...this.#parts.values()].sort((a, b) => (a.source < b.source ? -1 : 1));
    return { parts, held: this.#held, set: this.#set, conflicts: this.#conflicts };
  }

  apply(desired: DesiredFields): void {
    const { source, declarations } = desired;
    const holder = `${this.#situation.config} for ${source}`;
    const before = new Map(this.#parts.get(source)?.fields.map((field) => [placeId(field.path), field]));
    for (const id of before.keys()) if (this.#holders.get(id)?.delete(holder)) this.#forgetIfUnheld(id);

    const won = this.#contest(declarations, holder, before);
    const dropped = [...before].filter(([id]) => !won.has(id));
    const retained = this.#withdraw(desired, dropped, won);
    // All former values are noted before any is set, since setting a field makes its frames.
    const noted = [...won.values()].flatMap(({ field, orphan, expires }) => {
      const held = this.#note(field, before.get(field.id), orphan);
      return held ? { ...held, expires } : [];
    });
    for (const { field } of won.values()) this.#hold(field);

    const fields = [...noted, ...retained];
    this.#register(holder, fields);
    if (fields.length + declarations.length > 0) this.#parts.set(source, { source, fields });
    else this.#parts.delete(source);
  }

  /** The declared fields that nobody else has with another value. */
  #contest(declarations: readonly Declaration[], holder: string, before: ReadonlyMap<string, HeldField>): Won {
    const won: Won = new Map();
    for (const declaration of declarations) {
      const lose = (why: string): unknown => this.#conflicts.has(declaration) || this.#conflicts.set(declaration, why);
      for (const place of declaration.misfits) lose(`${describePlace(place)} has a value of another type`);
      for (const field of declaration.fields) {
        const twin = won.get(field.id);
        const isDisputed = twin && !sameJson(twin.field.value, field.value);
        const rival = isDisputed
          ? `an earlier template of ${holder}`
          : this.#rival(field, holder, before.get(field.id));
        if (rival) lose(`${rival} holds ${describePlace(field.place)} with another value`);
        else if (!before.has(field.id) && !this.#makeRoomForPast(field))
          lose(`${describePlace(field.place)} has a value that is too large to be kept and restored later`);
        else won.set(field.id, { field, ...termsOf(declaration, twin) });
      }
    }
    return won;
  }

  /** False if the patch would replace a Secret's value that the record has no room for. */
  #makeRoomForPast({ place, value }: Field): boolean {
    const { content, isSecret } = this.#situation;
    const found = isSecret ? valueAt(content, place) : undefined;
    if (typeof found !== 'string' || found === value) return true;
    if (this.#hiddenLength + found.length > MAX_HIDDEN_LENGTH) return false;
    this.#hiddenLength += found.length;
    return true;
  }

  #rival(field: Field, holder: string, before: HeldField | undefined): string | undefined {
    if (field.value === undefined || needsOnlyPresence(field)) return undefined;
    const { neighbours, content, uid } = this.#situation;
    const managed = neighbours.managedAt(field.place);
    if (managed && !sameJson(managed.value, field.value)) return managed.by;
    const hidden = !before && neighbours.hiddenHolderAt?.(field.place);
    if (hidden && shortfall(content, field) !== undefined) return hidden;
    const is = digestOfValue(uid, field.value);
    // Two records can both have the field when one could not be read for a while. Then the lower name keeps it.
    const hasItAlready = before?.is === is && !before.free;
    for (const [other, theirs] of this.#holders.get(field.id) ?? [])
      if (!theirs.free && theirs.is !== is && !(hasItAlready && holder < other)) return other;
    return undefined;
  }

  /** Gives those that stay in the record. */
  #withdraw({ keeps, leaves }: DesiredFields, dropped: readonly [string, HeldField][], won: Won): HeldField[] {
    if (dropped.length === 0) return [];
    const { neighbours } = this.#situation;
    const [retained, undone]: [HeldField[], HeldField[]] = [[], []];
    const staying = [...won.keys(), ...this.#holders.keys()];
    for (const [id, field] of dropped) {
      const isOthers = this.#isHeld(id) || neighbours.managedAt(field.path) || neighbours.declares?.(field);
      if (keeps?.(field) && !field.free) retained.push(field);
      else if (isOthers || leaves || field.orphan) staying.push(id);
      else if (neighbours.awaits(id)) retained.push({ ...field, free: true });
      else undone.push(field);
    }
    undo(this.#situation, undone, [...staying, ...retained.map(({ path }) => placeId(path))]);
    return retained;
  }

  /** What a field had is noted once, when it is first held. A later edit by someone else never becomes that. */
  #note(field: Field, before: HeldField | undefined, isOrphan: boolean): HeldField | undefined {
    const { content, uid } = this.#situation;
    const { place: path, id, value } = field;
    const earlier = before ?? this.#holders.get(id)?.values().next().value ?? this.#abandoned.get(id);
    const orphan = isOrphan || undefined;
    if (value === undefined) return earlier || valueAt(content, path) === undefined ? { path, orphan } : undefined;
    const is = digestOfValue(uid, value);
    if (!earlier) return { path, is, ...foundPast(this.#situation, field), orphan };
    const past =
      earlier.had && needsOnlyPresence(field) && this.#wasPutBack(field)
        ? {}
        : inheritedPast(this.#situation, earlier, is);
    return { path, is, ...past, orphan };
  }

  /** The owner had this item too, and has removed it. From then on it is there only because of a patch. */
  #wasPutBack(field: Field): boolean {
    const lack = shortfall(this.#situation.content, field);
    if (lack !== undefined) return !this.#accepted.has(lack);
    for (const { had } of this.#holders.get(field.id)?.values() ?? []) if (!had) return true;
    return false;
  }

  #hold(field: Field): void {
    const lack = shortfall(this.#situation.content, field);
    this.#held.push(field);
    if (lack === undefined || this.#accepted.has(lack)) return;
    setAt(this.#situation.content, field.place, field.value);
    this.#set.push(field);
  }

  #register(holder: string, fields: readonly HeldField[]): void {
    for (const field of fields) {
      const id = placeId(field.path);
      this.#holders.set(id, (this.#holders.get(id) ?? new Map<string, HeldField>()).set(holder, field));
    }
  }

  /** A `free` field does not count: its config may be deleted before it could restore the former value. */
  #isHeld(id: string): boolean {
    for (const { free } of this.#holders.get(id)?.values() ?? []) if (!free) return true;
    return false;
  }

  #forgetIfUnheld(id: string): void {
    if (this.#holders.get(id)?.size === 0) this.#holders.delete(id);
  }
}

/** By the field's id. */
type Won = Map<string, Terms & { readonly field: Field }>;

type Terms = Pick<Declaration, 'orphan' | 'expires'>;

/** A field that two templates declare lasts as long as either wants it. */
function termsOf({ orphan, expires }: Terms, twin: Terms | undefined): Terms {
  if (!twin) return { orphan, expires };
  return { orphan: orphan || twin.orphan, expires: expires && twin.expires && [expires, twin.expires].sort()[1] };
}

/** What stood in a field's place before any patch. */
type Past = Pick<HeldField, 'was' | 'hidden' | 'had' | 'replaced'>;

/** The record shares the 256 KiB of an object's annotations. */
const MAX_HIDDEN_LENGTH = 128 * 1024;

function isUntouched(target: PatchTarget, field: HeldField): boolean {
  return valueAt(target.content, field.path) !== undefined && (field.is === undefined || isStillOurs(target, field));
}

function inheritedPast(situation: Situation, earlier: HeldField, isNow: string): Past {
  const { path, is, was, hidden, had, replaced } = earlier;
  if (!had || is === isNow) return { was, hidden, had, replaced };
  // The patch is about to change a Secret's value that it has only agreed with so far.
  const found = valueAt(situation.content, path);
  const isKept = typeof found === 'string' && found.length <= MAX_HIDDEN_LENGTH;
  return isKept ? { hidden: situation.seals.encrypt(situation.uid, found) } : { replaced: true };
}

function foundPast({ content, isSecret, lostRecord, seals, uid }: Situation, field: Field): Past {
  const { place, value } = field;
  const found = valueAt(content, place);
  if (found === undefined) return {};
  if (needsOnlyPresence(field))
    return typeof place.at(-1) !== 'string' && lostRecord?.added(place) ? {} : { had: true };
  const isLabel = place[0] === 'metadata' && place[1] === 'labels';
  // Whoever spoilt the record may have set this value too. With the true one unknown, the patch's own stays.
  const was = lostRecord ? value : found;
  if (!isSecret || isLabel || typeof was !== 'string') return { was };
  return was === value ? { had: true } : { hidden: seals.encrypt(uid, was) };
}
