import { type DocumentState, type Identity, readLine, START, Unreadable } from './reading.ts';
import { ANYTHING, type Sketch, type SketchPart, YAML } from './sketch.ts';

/** One way through a template, up to some point. */
interface Path {
  readonly reading: DocumentState;
  /** The line that is not finished yet. */
  readonly line: string;
}

/** Bounds the time spent on a template with very many ways through it. */
const MAX_WORK = 1_000_000;
const PATH_WORK = 100;

/** Every object that any way through the template may write. Throws Unreadable. */
export function identitiesOf(flow: Sketch): Identity[] {
  const walk = new Walk();
  walk.flow([...flow, '\n---\n'], [{ reading: START, line: '' }], []);
  return distinct(walk.identities);
}

function distinct<T>(values: readonly T[]): T[] {
  return [...new Map(values.map((value) => [JSON.stringify(value), value])).values()];
}

class Walk {
  readonly identities: Identity[] = [];
  private work = 0;

  /** Paths that leave the enclosing loop's turn early are added to `jumped`. */
  flow(flow: Sketch, paths: readonly Path[], jumped: Path[]): readonly Path[] {
    return flow.reduce((current, step) => distinct(this.step(step, current, jumped)), paths);
  }

  private step(step: SketchPart, paths: readonly Path[], jumped: Path[]): readonly Path[] {
    for (const { line } of paths) this.spend(PATH_WORK + line.length);
    if (typeof step === 'string') return paths.map((path) => this.write(path, step));
    if ('oneOf' in step) return step.oneOf.flatMap((branch) => this.flow(branch, paths, jumped));
    if ('loop' in step) return this.loop(step.loop, paths);
    jumped.push(...paths);
    return [];
  }

  /** Turns until a turn leads nowhere new. */
  private loop(body: Sketch, start: readonly Path[]): readonly Path[] {
    let paths = start;
    for (let done = 0; done < paths.length; ) {
      const jumped: Path[] = [];
      const ended = this.flow(body, paths.slice(done), jumped);
      done = paths.length;
      paths = distinct([...paths, ...ended, ...jumped]);
    }
    return paths;
  }

  private write(path: Path, text: string): Path {
    if (text.includes(ANYTHING) || text.includes(YAML)) throw new Unreadable();
    this.spend(text.length);
    const lines = (path.line + text).split('\n');
    const line = lines.pop() ?? '';
    const add = ({ kind, namespace, name }: Identity): void => void this.identities.push({ kind, namespace, name });
    return { reading: lines.reduce((reading, whole) => readLine(reading, whole, add), path.reading), line };
  }

  private spend(work: number): void {
    this.work += work;
    if (this.work > MAX_WORK) throw new Unreadable();
  }
}
