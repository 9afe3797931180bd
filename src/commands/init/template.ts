import { randomUUID } from 'node:crypto';
import { groupKind, isObject, type Json, type KubeObject } from '../../api/object.ts';
import { formatPath } from '../../enforce/compare/paths.ts';
import { writeYaml } from '../../template/yaml/write.ts';

export interface Generalised {
  /** A Go template that renders the object for any namespace. */
  readonly text: string;
  /** The paths at which the namespace's name stays, since it may mean something else there. */
  readonly mentions: readonly string[];
}

type Path = readonly (string | number)[];

// These stand for actions until the YAML is written. No text in a cluster holds them, and the `@` has a name quoted.
const NAME = `@${randomUUID()}`;
const DATA = `data-${randomUUID()}`;

/** Keys below which a value that equals the namespace's name means the namespace. */
const NAMING_KEY = /^(namespaces?|namespaceSelector|kubernetes\.io\/metadata\.name)$|[a-z]Namespaces?$|_NAMESPACE$/;
/** Go would take the first for an action, and the second for part of the action that follows. */
const BRACES = new RegExp(`\\{{2,}|\\{(?=${NAME})`, 'g');

export function templateOf(object: KubeObject, namespace: string): Generalised {
  const mentions: string[] = [];
  const embedded = new RegExp(
    `(?<=\\bsystem:serviceaccounts?:)${namespace}(?![-\\w])|(?<=\\w\\.)${namespace}(?=\\.svc\\b(?!-))`,
    'g',
  );
  const mention = new RegExp(`(?<![a-z0-9])${namespace}(?![a-z0-9])`);
  const generalise = (value: Json | undefined, path: Path, namesIt: boolean): Json => {
    if (Array.isArray(value)) return value.map((item, i) => generalise(item, [...path, i], namesIt));
    if (isObject(value)) {
      // An environment variable has its key beside its value.
      const names = (key: string): boolean => NAMING_KEY.test(key === 'value' ? String(value.name) : key);
      return Object.fromEntries(
        Object.entries(value).map(([key, item]) => [key, generalise(item, [...path, key], namesIt || names(key))]),
      );
    }
    if (typeof value !== 'string') return value ?? null;
    const text = namesIt && value === namespace ? NAME : value.replace(embedded, NAME);
    if (mention.test(text.replaceAll(NAME, ' ').replace(DATA, '')) && path.length > 1) mentions.push(formatPath(path));
    return text;
  };

  // Each namespace gets a Secret's values from the original, so they are never printed.
  const isCopied = groupKind(object) === 'Secret' && object.data !== undefined;
  const original = `mustLookup "v1" "Secret" "${namespace}" "${object.metadata.name}"`;
  const text = writeYaml(generalise(isCopied ? { ...object, data: DATA } : object, [], false), { blocks: true })
    .replace(BRACES, '{{ "$&" }}')
    .replaceAll(NAME, '{{ .Name }}')
    .replace(DATA, `{{ (${original}).data | toJson }}`);
  return { text, mentions };
}
