import type { RolloutStatus, WaveStatus } from '../../api/rollout-status.ts';
import { columns, printable } from '../common/terminal.ts';

const BAR_WIDTH = 20;

export function failedIn({ waves, wave }: RolloutStatus): number {
  return waves?.find(({ name }) => name === wave)?.failed ?? 0;
}

export function waveTable({ waves = [] }: RolloutStatus): string[] {
  const rows = waves.map(({ name, sources, updated, healthy, failed }) =>
    [name, sources, updated, healthy, failed].map((cell) => printable(String(cell))),
  );
  return rows.length > 0 ? columns([['WAVE', 'SOURCES', 'UPDATED', 'HEALTHY', 'FAILED'], ...rows]) : [];
}

export function failureTable(status: RolloutStatus): string[] {
  const rows = (status.failures ?? []).map(({ source, message }) => [source, message].map(printable));
  const unlisted = failedIn(status) - rows.length;
  return [
    ...(rows.length > 0 ? columns([['SOURCE', 'CAUSE'], ...rows]) : []),
    ...(unlisted > 0 ? [`${unlisted} more have failed.`] : []),
  ];
}

/** Over all waves: how many sources have the new revision, and are healthy. */
export function progressBar({ waves = [] }: RolloutStatus): string {
  const sum = (field: Exclude<keyof WaveStatus, 'name'>): number => waves.reduce((all, wave) => all + wave[field], 0);
  const [healthy, sources] = [sum('healthy'), sum('sources')];
  const filled = sources > 0 ? Math.floor((healthy / sources) * BAR_WIDTH) : 0;
  return `[${'#'.repeat(filled).padEnd(BAR_WIDTH, '-')}] ${healthy}/${sources}`;
}
