import { toBytes, toUnicode } from '../values/bytes.ts';
import { textOf } from '../values/str.ts';
import type { Body, Branch, Node, Tree } from './ast.ts';
import type { Token } from './lexer.ts';
import { type Literal, PipelineParser } from './pipeline-parser.ts';
import { VariableScope } from './scope.ts';

/** Throws a TemplateError with the line. */
export function parseTree(source: string, literal: Literal = String): Tree {
  return new Parser(source, literal).tree();
}

function isBlank(body: Body): boolean {
  return body.every((node) => node.kind === 'text' && toUnicode(textOf(node.text)).trim() === '');
}

class Parser extends PipelineParser {
  private readonly definitions = new Map<string, Body>();

  tree(): Tree {
    const body = this.nodes(true);
    if (this.peek().kind !== 'end of template') this.fail(`unexpected {{${this.peek().text}}}`, this.peek());
    return { body, definitions: this.definitions };
  }

  /** Stops at the end of the template, or in front of the word `else` or `end`. */
  private nodes(topLevel = false): Body {
    const nodes: Node[] = [];
    while (this.peek().kind !== 'end of template') {
      const { kind, text, line } = this.next();
      if (kind === 'text') nodes.push({ kind, line, text: this.literal(toBytes(text)) });
      else if (this.peek().text === 'else' || this.peek().text === 'end') break;
      else if (topLevel && this.peek().text === 'define') this.define(this.next());
      else nodes.push(this.action(this.peek()));
    }
    return nodes;
  }

  private body(opener: Token): Body {
    const body = this.nested(opener, () => this.scope.within(() => this.nodes()));
    if (this.peek().kind === 'end of template') this.fail(`unexpected EOF: this ${opener.text} has no {{end}}`, opener);
    return body;
  }

  private close(context: string): void {
    const token = this.next();
    if (token.kind !== 'close') this.unexpected(token, context);
  }

  private end({ text }: Token): void {
    if (!this.accept('end')) this.fail(`expected the {{end}} of ${text}; found {{else}}`, this.peek());
    this.close('end');
  }

  private action(token: Token): Node {
    const { text, line } = token;
    switch (text) {
      case 'if':
      case 'with':
        return this.scope.within(() => this.conditional(text, this.next()));
      case 'range':
        return this.scope.within(() => this.range(this.next()));
      case 'template':
      case 'block':
        return this.invocation(this.next());
      case 'break':
      case 'continue':
        this.next();
        this.close(text);
        return this.scope.loops > 0 ? { kind: text, line } : this.fail(`{{${text}}} outside {{range}}`, token);
      default:
        return { kind: 'action', line, pipeline: this.pipeline('command') };
    }
  }

  private conditional(kind: 'if' | 'with', opener: Token): Node {
    const branches: Branch[] = [];
    let hasElse: boolean;
    do {
      branches.push({ condition: this.pipeline(kind), body: this.body(opener) });
      hasElse = this.accept('else');
    } while (hasElse && this.accept(kind));
    return { kind, line: opener.line, branches, otherwise: this.otherwise(hasElse, opener) };
  }

  private range(opener: Token): Node {
    const over = this.pipeline('range');
    this.scope.loops++;
    const body = this.body(opener);
    this.scope.loops--;
    return { kind: 'range', line: opener.line, over, body, otherwise: this.otherwise(this.accept('else'), opener) };
  }

  private otherwise(hasElse: boolean, opener: Token): Body {
    if (hasElse) this.close('else');
    const body = hasElse ? this.body(opener) : [];
    this.end(opener);
    return body;
  }

  private name({ text }: Token): string {
    const token = this.next();
    return token.kind === 'quoted' && token.text[0] !== "'" ? this.string(token) : this.unexpected(token, text);
  }

  private invocation(opener: Token): Node {
    const name = this.name(opener);
    const bare = opener.text === 'template' && this.peek().kind === 'close';
    if (bare) this.next();
    const pipeline = bare ? undefined : this.pipeline(opener.text);
    if (opener.text === 'block') this.definition(name, opener);
    return { kind: 'template', line: opener.line, name, pipeline };
  }

  private define(opener: Token): void {
    const name = this.name(opener);
    this.close('define');
    this.definition(name, opener);
  }

  private definition(name: string, opener: Token): void {
    const outer = this.scope;
    this.scope = new VariableScope();
    const body = this.body(opener);
    this.end(opener);
    this.scope = outer;
    if (isBlank(this.definitions.get(name) ?? [])) this.definitions.set(name, body);
    else if (!isBlank(body)) this.fail(`multiple definition of template "${toUnicode(name)}"`, opener);
  }
}
