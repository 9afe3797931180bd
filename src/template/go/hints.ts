import { toUnicode } from './values/bytes.ts';
import { ApiStruct } from './values/source.ts';
import { typeOf, type Value } from './values/value.ts';

const NUNJUCKS =
  /\{%-?\s*(?:if|for|set|macro|raw|filter)\b|\{\{-?\s*(?:(?:name|labels|annotations|metadata|users|fullName)\b|lookup\()/;

/** What to add to an error of this template when it seems to be written for the other engine; else empty. */
export function engineHint(template: string): string {
  return NUNJUCKS.test(template) ? '. This looks like Nunjucks: set spec.templateEngine to Nunjucks' : '';
}

/** For a chain whose first name the receiver lacks. */
export function missingFieldMessage(receiver: Value, names: readonly string[]): string {
  const [name = '', next] = names.map(toUnicode);
  const message = `can't evaluate field ${name} in type ${typeOf(receiver)}`;
  if (!(receiver instanceof ApiStruct)) {
    const isSourceField = /^(Name|Labels|Annotations|ObjectMeta)$/.test(name);
    return isSourceField ? `${message}; inside range and with, the source is $, as in $.${name}` : message;
  }
  const fields = receiver.reachableNames();
  const wanted = name.toLowerCase() === 'metadata' ? (next ?? 'ObjectMeta') : name;
  const match = fields.find((field) => field.toLowerCase() === wanted.toLowerCase());
  return match ? `${message}; did you mean .${match}?` : `${message}; it has .${fields.join(', .')}`;
}
