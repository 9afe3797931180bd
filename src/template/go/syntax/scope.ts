import { UNDECLARED, type VariableSlot } from './ast.ts';

/** The variables that one template can see at a point of its text. Each declaration gets its own slot. */
export class VariableScope {
  /** How many `range` bodies enclose this point. */
  loops = 0;
  private slots = 1;
  private readonly blocks: Map<string, VariableSlot>[] = [new Map([['$', 0]])];

  within<T>(parse: () => T): T {
    this.blocks.push(new Map());
    const parsed = parse();
    this.blocks.pop();
    return parsed;
  }

  find(name: string): VariableSlot | undefined {
    return this.blocks.findLast((block) => block.has(name))?.get(name);
  }

  declare(name: string, slot: VariableSlot = this.slots++): VariableSlot {
    this.blocks.at(-1)?.set(name, slot);
    return slot;
  }

  assign(name: string): VariableSlot {
    return this.find(name) ?? this.declare(name, UNDECLARED);
  }
}
