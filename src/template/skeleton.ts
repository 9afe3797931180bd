import type { TemplateEngine } from '../api/spec.ts';

/** Stands for whatever a template computes. */
export const COMPUTED = '\x01';

export interface Skeleton {
  /** The template's own text, with all of its branches at once. It has the template's lines. */
  readonly yaml: string;
  /** Lines that are computed whole, and left blank in `yaml`. */
  readonly insertions: readonly { readonly line: number; readonly indent: number }[];
  readonly actions: readonly { readonly line: number; readonly code: string }[];
}

interface Syntax {
  readonly action: RegExp;
  /** Prints nothing itself. */
  readonly silent: RegExp;
  readonly opens: RegExp;
  /** Opens a block whose text is printed elsewhere, if at all. */
  readonly defines: RegExp;
  readonly closes: RegExp;
}

export const STRING = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`/.source;

const SYNTAX: Readonly<Record<TemplateEngine, Syntax>> = {
  Go: {
    action: new RegExp(`\\{\\{(?:-?\\s*/\\*[^]*?\\*/)?(?:${STRING}|[^"'\`])*?\\}\\}`, 'g'),
    silent: /^\{\{-?\s*(\/\*|(if|else|end|range|with|define|block|break|continue|fail)\b|\$\w*\s*:?=)/,
    opens: /^\{\{-?\s*(if|range|with|define|block)\b/,
    defines: /^\{\{-?\s*define\b/,
    closes: /^\{\{-?\s*end\b/,
  },
  Nunjucks: {
    action: new RegExp(`\\{#[^]*?#\\}|\\{\\{(?:${STRING}|[^"'\`])*?\\}\\}|\\{%(?:${STRING}|[^"'\`])*?%\\}`, 'g'),
    silent: /^\{(#|%(?!-?\s*call\b))/,
    opens: /^\{%-?\s*(macro\b|set\b[^=]*$)/,
    defines: /^\{%-?\s*(macro\b|set\b[^=]*$)/,
    closes: /^\{%-?\s*end(macro|set)\b/,
  },
};

const SILENT = '\x02';
const LEADING = new RegExp(`^(?:\\s*${SILENT})+`);
/** As in `labels: {{ toYaml . | nindent 4 }}`. */
const BELOW_KEY = new RegExp(`(:| [|>][-+]?)\\s*${COMPUTED}$`);

/** What can be known of a template's output without a source. */
export function skeletonOf(engine: TemplateEngine, template: string): Skeleton {
  const syntax = SYNTAX[engine];
  const actions: { line: number; code: string }[] = [];
  const indents = new Map<number, number>();
  let marked = '';
  let done = 0;
  let line = 1;
  let hidden = 0;
  const advance = (text: string, shown: string): void => {
    const breaks = text.replace(/[^\n]+/g, '');
    line += breaks.length;
    marked += hidden > 0 ? breaks : shown;
  };
  for (const { 0: code, index } of template.matchAll(syntax.action)) {
    advance(template.slice(done, index), template.slice(done, index));
    if (!/^\{(#|\{-?\s*\/\*)/.test(code)) actions.push({ line, code });
    const [, width] = /\bn?indent\W+(\d+)/.exec(code) ?? [];
    if (width) indents.set(line, Number(width));
    if ((hidden > 0 ? syntax.opens : syntax.defines).test(code)) hidden++;
    advance(code, (syntax.silent.test(code) ? SILENT : COMPUTED) + code.replace(/[^\n]+/g, ''));
    if (hidden > 0 && syntax.closes.test(code)) hidden--;
    done = index + code.length;
  }

  const insertions: { line: number; indent: number }[] = [];
  const lines = (marked + template.slice(done)).split('\n').map((text, index) => {
    const bare = withoutSilent(text);
    const indent = indents.get(index + 1);
    const own = indent === undefined ? bare : bare.replace(BELOW_KEY, '$1');
    const isWhole = own.includes(COMPUTED) && own.replaceAll(COMPUTED, '').trim() === '';
    if (isWhole || own !== bare) insertions.push({ line: index + 1, indent: indent ?? bare.indexOf(COMPUTED) });
    return isWhole ? '' : own;
  });
  return { yaml: lines.join('\n'), insertions, actions };
}

/** Control flow around a line leaves its text as it is. Within a line it makes the text computed. */
function withoutSilent(line: string): string {
  const text = line.replace(LEADING, (leading) => leading.replaceAll(SILENT, '')).trimEnd();
  let end = text.length;
  while (text[end - 1] === SILENT) end--;
  return text.slice(0, end).replaceAll(SILENT, COMPUTED);
}
