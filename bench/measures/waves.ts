import { waitsOn } from '../../test/support/waits.ts';
import type { Session } from '../session.ts';
import { change } from './bulk.ts';

/** Every object changes, at once or in the workload's waves. The process is the same for both up to the edit. */
export async function waves(session: Session): Promise<void> {
  const { plane, subject, workload } = session;
  const configs = subject.configs(workload);
  await session.start();
  await plane.admin.applyAll(...configs);
  for (const config of configs) await waitsOn(plane.admin).ready(config, { timeout: subject.capMinutes * 60_000 });
  await session.settle();
  await change(session);
}
