import type { AuditedRequest } from '../../../support/audit.ts';
import { type Config, intended, ownPrefix, type Source, type World } from './world.ts';

/**
 * Whether one config and one source stood behind the deleted object through every state of an operator's life.
 * Configs and sources arrive on separate watches, so the operator may pair any version of one with any of the other.
 */
export function stayedWanted(deleted: AuditedRequest, states: readonly World[]): boolean {
  const [first] = states;
  if (!first) return false;
  const versions = <T extends { name: string }>(pick: (world: World) => readonly T[], { name }: T): (T | undefined)[] =>
    states.map((world) => pick(world).find((one) => one.name === name));
  return first.configs.some((config) =>
    first.sources.some((source) =>
      versions((world) => world.configs, config).every((c) =>
        versions((world) => world.sources, source).every((s) => c && s && protects(first.home, c, s, deleted)),
      ),
    ),
  );
}

function protects(home: string, config: Config, source: Source, { namespace, name = '' }: AuditedRequest): boolean {
  const rendered = config.templates.map((entry) => intended(home, config, entry, source));
  const isOwn = name.startsWith(ownPrefix(config, source.name));
  // A failure keeps all that the source had, whichever template made it.
  if (config.flaw === 'selector') return isOwn;
  const fails = config.flaw !== undefined && config.flaw !== 'dispute' && config.flaw !== 'field';
  if (fails && isOwn && rendered[0]?.length) return true;
  // Nobody can tell that a template which has never rendered means to share an object.
  return rendered
    .slice(fails ? 1 : 0)
    .flat()
    .some(({ metadata }) => metadata.name === name && (metadata.namespace ?? name) === (namespace ?? name));
}
