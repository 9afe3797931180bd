export type ManifestPath = readonly (string | number)[];

/** Valid YAML that is no usable object. The message names the field, and never its value. */
export class ManifestError extends Error {
  readonly path: ManifestPath;

  constructor(message: string, path: ManifestPath) {
    super(message);
    this.path = path;
  }

  static at(path: ManifestPath, problem: string): ManifestError {
    return new ManifestError(`${describePath(path)} ${problem}`, [...path]);
  }
}

export function describePath(path: readonly PropertyKey[]): string {
  const steps = path.map((step) => {
    if (typeof step !== 'string') return `[${String(step)}]`;
    return /^[\w-]{1,100}$/.test(step) ? `.${step}` : `[${JSON.stringify(step.slice(0, 320))}]`;
  });
  return steps.join('').replace(/^\./, '');
}
