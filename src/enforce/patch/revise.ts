import { type Json, type StringMap, sameJson } from '../../api/object.ts';
import type { Baseline } from '../compare/baseline.ts';
import { differenceAt, needsOnlyPresence, type ValueDifference } from '../compare/compare.ts';
import { describePlace, type Place, placeId, setAt, valueAt } from '../compare/places.ts';
import { type FieldState, fieldStateOf, toRecord } from './field-state.ts';
import type { Declared, Field } from './fields.ts';
import { MAX_HIDDEN_LENGTH, type TargetWithPast } from './past.ts';
import { digestOfValue, type HeldField, locate, type PatchPart, type PatchRecord } from './record.ts';
import { rekey } from './rekey.ts';
import { isStillOurs, type PatchTarget, undo, type Withdrawal } from './undo.ts';

/** What one template declares for one source. */
export interface Declaration extends Declared {
  readonly orphan: boolean;
  readonly expires?: string | undefined;
  /** Set if the target is a binding: see `HeldField.by`. */
  readonly by?: StringMap | undefined;
  /** The template read the target, as its source or by a lookup, so a value may be computed from the one it replaces. */
  readonly readsTarget?: boolean | undefined;
}

/** All that one source wants now. With no declarations, its part is withdrawn. */
export interface DesiredFields {
  readonly source: string;
  readonly declarations: readonly Declaration[];
  /** Whether a field that is no longer declared must be kept all the same, because that is not known for sure. */
  keeps?(field: HeldField): boolean;
  /** The digests of the source's failing templates, which may still want the subjects that they declared. */
  readonly failing?: ReadonlySet<string>;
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

export interface Situation extends TargetWithPast {
  readonly config: string;
  readonly parts: readonly PatchPart[];
  readonly baseline: Baseline;
  readonly neighbours: Neighbours;
}

export interface Revised {
  readonly parts: readonly PatchPart[];
  /** The declared fields that are held. */
  readonly held: readonly Field[];
  /** Where the object differed from them, and has been changed. */
  readonly found: readonly ValueDifference[];
  /** Where it differs, and by the baseline would still differ after a write. By the field's id. */
  readonly accepted: ReadonlyMap<string, ValueDifference>;
  /** Why a declaration does not get all of its fields. */
  readonly conflicts: ReadonlyMap<Declaration, string>;
  readonly withdrawal: Withdrawal;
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
  readonly #accepted = new Map<string, ValueDifference>();
  readonly #held: Field[] = [];
  readonly #found: ValueDifference[] = [];
  readonly #conflicts = new Map<Declaration, string>();
  readonly #undone: HeldField[] = [];
  /** The ids of the fields that are no longer held, and stay on the object. */
  readonly #left: string[] = [];
  #hiddenLength: number;

  constructor(situation: Situation) {
    this.#situation = situation;
    this.#parts = new Map(situation.parts.map((part) => [part.source, part]));
    const left = situation.neighbours.abandoned?.flatMap(({ parts }) => parts.flatMap(({ fields }) => fields)) ?? [];
    const inheritable = left.filter((field) => !field.orphan && isUntouched(situation, field));
    this.#abandoned = new Map(inheritable.map((field) => [placeId(field.path), field]));
    const own = situation.isSecret ? situation.parts.flatMap(({ fields }) => fields) : [];
    this.#hiddenLength = own.reduce((sum, { hidden = '' }) => sum + hidden.length, 0);
    for (const { config, parts } of [situation, ...situation.neighbours.records])
      for (const { source, fields } of parts) this.#register(`${config} for ${source}`, fields);
  }

  result(): Revised {
    const parts = [...this.#parts.values()].sort((a, b) => (a.source < b.source ? -1 : 1));
    const staying = this.#undone.length > 0 ? [...this.#left, ...this.#holders.keys()] : [];
    return {
      parts,
      held: this.#held,
      found: this.#found,
      accepted: this.#accepted,
      conflicts: this.#conflicts,
      withdrawal: { undone: this.#undone, staying },
    };
  }

  apply(desired: DesiredFields): void {
    const { source, declarations } = desired;
    const holder = `${this.#situation.config} for ${source}`;
    const before = new Map(this.#parts.get(source)?.fields.map((field) => [placeId(field.path), field]));
    for (const id of before.keys()) if (this.#holders.get(id)?.delete(holder)) this.#forgetIfUnheld(id);

    for (const { fields } of declarations) rekey(this.#situation, before, fields);

    const won = this.#contest(declarations, holder, before);
    const dropped = [...before].filter(([id]) => !won.has(id));
    const retained = this.#withdraw(desired, dropped, won);
    const fields = [...this.#hold([...won.values()], before, desired.failing), ...retained];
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
    const { neighbours, uid } = this.#situation;
    const managed = neighbours.managedAt(field.place);
    if (managed && !sameJson(managed.value, field.value)) return managed.by;
    const hidden = !before && neighbours.hiddenHolderAt?.(field.place);
    if (hidden && differenceAt(this.#situation, field)) return hidden;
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
    const left: string[] = [];
    for (const [id, field] of dropped) {
      const isOthers = this.#isHeld(id) || neighbours.managedAt(field.path) || neighbours.declares?.(field);
      if (keeps?.(field) && !field.free) retained.push(field);
      else if (isOthers || leaves || field.orphan) left.push(id);
      else if (neighbours.awaits(id)) retained.push({ ...field, free: true });
      else undone.push(field);
    }
    const held = [...won.keys(), ...this.#holders.keys(), ...retained.map(({ path }) => placeId(path))];
    this.#left.push(...left, ...undo(this.#situation, undone, [...held, ...left]));
    this.#undone.push(...undone);
    return retained;
  }

  /** Sets the fields that the object lacks, and gives those to record. */
  #hold(won: readonly WonField[], before: ReadonlyMap<string, HeldField>, failing?: ReadonlySet<string>): HeldField[] {
    // All is looked at before any field is set, since setting one makes its frames.
    const states = won.map((each) => ({ terms: each, ...this.#stateOf(each, before.get(each.field.id)) }));
    const applied = states.filter(({ edit }) => edit === 'applied').map(({ field }) => field.id);
    const noted = states.flatMap((state): HeldField | [] => {
      const {
        field,
        terms: { orphan, expires, by },
      } = state;
      const isOwners = field.value === undefined && applied.some((id) => id.startsWith(field.id));
      const held = isOwners ? undefined : toRecord(this.#situation, state);
      const silent = Object.entries(before.get(field.id)?.by ?? {}).filter(([text]) => failing?.has(text));
      const authors = by && field.place[0] === 'subjects' ? { ...Object.fromEntries(silent), ...by } : undefined;
      return held ? { ...held, orphan: orphan || undefined, expires, by: authors } : [];
    });
    for (const { field, difference, accepted } of states) {
      this.#held.push(field);
      if (accepted) this.#accepted.set(field.id, accepted);
      if (!difference) continue;
      setAt(this.#situation.content, field.place, field.value);
      this.#found.push(difference);
    }
    return noted;
  }

  #stateOf({ field, readsTarget = false }: WonField, before: HeldField | undefined): FieldState {
    const others = [...(this.#holders.get(field.id)?.values() ?? [])];
    return fieldStateOf(
      this.#situation,
      field,
      { before, others, abandoned: this.#abandoned.get(field.id) },
      readsTarget,
    );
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

type Terms = Pick<Declaration, 'orphan' | 'expires' | 'by' | 'readsTarget'>;

/** A declared field that nobody else holds with another value. */
type WonField = Terms & { readonly field: Field };

/** By the field's id. */
type Won = Map<string, WonField>;

/** A field that two templates declare lasts as long as either wants it. */
function termsOf({ orphan, expires, by, readsTarget }: Terms, twin: Terms | undefined): Terms {
  if (!twin) return { orphan, expires, by, readsTarget };
  const latest = expires && twin.expires && [expires, twin.expires].sort()[1];
  return {
    orphan: orphan || twin.orphan,
    expires: latest,
    by: by && { ...twin.by, ...by },
    readsTarget: readsTarget || twin.readsTarget,
  };
}

function isUntouched(target: PatchTarget, field: HeldField): boolean {
  const isThere = valueAt(target.content, locate(target.content, target.uid, field)) !== undefined;
  return isThere && (field.is === undefined || isStillOurs(target, field));
}
