import type { Budget } from '../../limits.ts';
import { joinStrs, mark, type Str, StrBuilder, sliceOf, textOf } from '../values/str.ts';
import { fail } from '../values/value.ts';
import { define, type Functions } from './define.ts';

/** The padding is the template's own, except inside an encoded span, which stays in one piece. */
function indent(lead: string, width: number, str: Str, budget: Budget): Str {
  if (width < 0) fail('negative width');
  budget.allocate(width);
  const pad = ' '.repeat(width);
  const text = textOf(str);
  const out = new StrBuilder(budget).add(lead + pad);
  const addLines = (to: StrBuilder, lines: string, wrap: (line: string) => Str = String): StrBuilder => {
    let start = 0;
    for (let end = lines.indexOf('\n'); end >= 0; end = lines.indexOf('\n', start)) {
      to.add(wrap(lines.slice(start, end + 1))).add(pad);
      start = end + 1;
    }
    return to.add(wrap(lines.slice(start)));
  };
  let at = 0;
  for (const { start, end, trust } of typeof str === 'string' ? [] : str.spans) {
    addLines(out, text.slice(at, start));
    if (trust === 'untrusted') addLines(out, text.slice(start, end), mark);
    else out.add(mark(addLines(new StrBuilder(budget), text.slice(start, end)).text, trust));
    at = end;
  }
  return addLines(out, text.slice(at)).build();
}

function wrap(str: Str, width: number, separator: Str, splitsWords: boolean, budget: Budget): Str {
  const text = textOf(str);
  const lines: Str[] = [];
  let start = 0;
  budget.spend(text.length / 8);
  while (text.length - start > width) {
    if (text[start] === ' ') {
      start++;
      continue;
    }
    const fits = text.slice(start, start + width + 1).lastIndexOf(' ');
    const cutsWord = fits < 0 && splitsWords;
    const end = cutsWord ? start + width : text.indexOf(' ', start + Math.max(fits, 0));
    if (end < 0) break;
    budget.spend(8);
    lines.push(sliceOf(str, start, end));
    start = cutsWord ? end : end + 1;
  }
  return joinStrs([...lines, sliceOf(str, start)], separator, budget);
}

/** At most `width` bytes around `offset`, with dots for what is left out. */
function abbreviate(text: string, offset: number, width: number): string {
  if (text.length <= width) return text;
  const kept = width - 3;
  const start = Math.min(offset, text.length - kept);
  if (start <= 4) return `${text.slice(0, kept)}...`;
  return `...${abbreviate(text.slice(start), 0, kept)}`;
}

export const LAYOUT: Functions = {
  indent: define(['int', 'str'], (width, str, { budget }) => indent('', width, str, budget)),
  nindent: define(['int', 'str'], (width, str, { budget }) => indent('\n', width, str, budget)),
  wrap: define(['int', 'str'], (width, str, { budget }) => wrap(str, Math.max(width, 1), '\n', false, budget)),
  wrapWith: define(['int', 'str', 'str'], (width, separator, str, { budget }) => {
    return wrap(str, Math.max(width, 1), separator || '\n', true, budget);
  }),
  abbrev: define(['int', 'string'], (width, text) => (width < 4 ? text : abbreviate(text, 0, width))),
  abbrevboth: define(['int', 'int', 'string'], (offset, width, text) => {
    return width < (offset > 0 ? 7 : 4) ? text : abbreviate(text, offset, width);
  }),
};
