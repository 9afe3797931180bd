import type { Body, Command, Node, Operand, Pipeline, VariableSlot } from '../go/syntax/ast.ts';
import { parseTree } from '../go/syntax/parser.ts';
import { toUnicode } from '../go/values/bytes.ts';
import { textOf } from '../go/values/str.ts';
import { sketchCall } from './go-functions.ts';
import { ANYTHING, blur, DATA, NAME, repeated, type Sketch, type SketchPart, sketchOfText, WORD } from './sketch.ts';

/** The source itself, whose name is known. */
const SOURCE = Symbol('source');
type Known = string | typeof SOURCE;

/** They may put the author's text into any map, a source's included. */
const CHANGES_MAPS = /^(set|(must)?merge(Overwrite)?|include|tpl)$/i;
/** Variables that double each other would grow without bound. */
const MAX_LENGTH = 1000;
const NAME_FIELD = /^(ObjectMeta\.)?Name$/;

export function goFlow(text: string): Sketch {
  return new GoSketcher().flow(parseTree(text).body);
}

class GoSketcher {
  /** Everything that each may hold, at any point of the template. */
  private readonly variables = new Map<VariableSlot, Known>([[0, SOURCE]]);
  private changesMaps = false;
  private hasLearnt = false;

  flow(body: Body): Sketch {
    let flow: Sketch;
    do {
      this.hasLearnt = false;
      flow = this.body(body, SOURCE, false);
    } while (this.hasLearnt);
    return flow;
  }

  private body(body: Body, dot: Known, inLoop: boolean): Sketch {
    return body.map((node) => this.step(node, dot, inLoop));
  }

  private step(node: Node, dot: Known, inLoop: boolean): SketchPart {
    switch (node.kind) {
      case 'text':
        return sketchOfText(toUnicode(textOf(node.text)));
      case 'action': {
        const value = this.pipeline(node.pipeline, dot);
        return node.pipeline.targets.length === 0 ? this.sketchOf(value) : '';
      }
      case 'if':
      case 'with': {
        const branches = node.branches.map(({ condition, body }) => {
          const value = this.pipeline(condition, dot);
          return this.body(body, node.kind === 'with' ? value : dot, inLoop);
        });
        return { oneOf: [...branches, this.body(node.otherwise, dot, inLoop)] };
      }
      case 'range': {
        const item = blur(this.sketchOf(this.pipeline(node.over, dot)));
        for (const slot of node.over.targets) this.assign(slot, item);
        return { oneOf: [[repeated(this.body(node.body, item, true))], this.body(node.otherwise, dot, false)] };
      }
      case 'template':
        return ANYTHING;
      default:
        return inLoop ? { jump: true } : ANYTHING;
    }
  }

  private pipeline({ commands, targets }: Pipeline, dot: Known): Known {
    let piped: Known[] = [];
    for (const command of commands) piped = [this.command(command, dot, piped)];
    const [result = ANYTHING] = piped;
    for (const slot of targets) this.assign(slot, result);
    return result;
  }

  private assign(slot: VariableSlot, value: Known): void {
    const old = this.variables.get(slot);
    const isExact = (old ?? value) === value && this.sketchOf(value).length < MAX_LENGTH;
    const merged = isExact ? value : blur(this.sketchOf(old ?? ''), this.sketchOf(value));
    this.hasLearnt ||= merged !== old;
    this.variables.set(slot, merged);
  }

  private command({ head, args }: Command, dot: Known, piped: readonly Known[]): Known {
    const values = [...args.map((arg) => this.operand(arg, dot)), ...piped].map((known) => this.sketchOf(known));
    if (head.kind === 'function') return this.call(head.name, values);
    const value = this.operand(head, dot);
    return values.length === 0 ? value : blur(this.sketchOf(value), ' ', ...values);
  }

  private call(name: string, args: readonly string[]): string {
    if (CHANGES_MAPS.test(name) && !this.changesMaps) this.changesMaps = this.hasLearnt = true;
    const result = sketchCall(name, args);
    return result === DATA && this.changesMaps ? ANYTHING : result;
  }

  private operand(operand: Operand, dot: Known): Known {
    switch (operand.kind) {
      case 'constant':
        if (typeof operand.value === 'string') return sketchOfText(toUnicode(operand.value));
        return typeof operand.value === 'bigint' ? String(operand.value) : WORD;
      case 'dot':
        return this.current(dot);
      case 'variable':
        return this.current(this.variables.get(operand.slot) ?? ANYTHING);
      case 'function':
        return this.call(operand.name, []);
      case 'group':
        return this.pipeline(operand.pipeline, dot);
      case 'fields': {
        const owner = this.operand(operand.of, dot);
        if (owner === SOURCE && NAME_FIELD.test(operand.names.join('.'))) return NAME;
        return this.current(blur(this.sketchOf(owner)));
      }
    }
  }

  /** A source of any kind is itself a map. */
  private sketchOf(known: Known): string {
    if (known !== SOURCE) return known;
    return this.changesMaps ? ANYTHING : DATA;
  }

  /** A hole may be a map, which may have been changed since. */
  private current(value: Known): Known {
    return this.changesMaps && value !== SOURCE && value === blur(value) ? ANYTHING : value;
  }
}
