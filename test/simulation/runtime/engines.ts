import { LRUCache } from 'lru-cache';
import type { Engines, Template } from '../../../src/template/contract.ts';
import { createEngines } from '../../../src/template/engines.ts';

const real = createEngines();
const compiled = new LRUCache<string, Template>({ max: 3000 });

/** Runs meet the same templates again and again, so a worker compiles each text once. */
export const sharedEngines: Engines = {
  ...real,
  compile: (...source): Template => {
    const key = JSON.stringify(source);
    const template = compiled.get(key) ?? real.compile(...source);
    compiled.set(key, template);
    return template;
  },
  close: (): void => {},
};
