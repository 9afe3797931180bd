import { afterAll, afterEach, beforeAll, type TestContext } from 'vitest';
import { type ControlPlane, type ControlPlaneOptions, startControlPlane } from './control-plane.ts';
import { type Operator, type OperatorOptions, startOperator } from './operator.ts';
import { type Waits, waitsOn } from './waits.ts';

export interface Cluster extends ControlPlane, Waits {
  /**
   * Started at the top of the file, it serves every test. Started in a test, it is killed when that test ends;
   * a concurrent test must say which test that is, by passing its `task`.
   */
  startOperator(options?: OperatorOptions, task?: TestContext['task']): Promise<Operator>;
}

/** A control plane for one test file: await it at the top. A failed test prints its operators' logs. */
export async function useCluster(options?: ControlPlaneOptions): Promise<Cluster> {
  const plane = await startControlPlane({ isThrifty: true, ...options });
  const owners = new Map<Operator, TestContext['task'] | 'file' | 'running test'>();
  let defaultOwner: 'file' | 'running test' = 'file';
  beforeAll(() => {
    defaultOwner = 'running test';
  });
  afterEach(async ({ task }) => {
    for (const [operator, owner] of owners) {
      if (typeof owner !== 'string' && owner !== task) continue;
      if (task.result?.state === 'fail') {
        console.error(
          `The log of operator ${operator.process.pid} ends with:\n${operator.lines.slice(-30).join('\n')}`,
        );
      }
      if (owner === 'file') continue;
      owners.delete(operator);
      await operator.kill();
    }
  });
  afterAll(() => plane.stop());
  return {
    ...plane,
    ...waitsOn(plane.admin),
    startOperator: async (operatorOptions = {}, task = undefined) => {
      const operator = await startOperator(plane, { ...operatorOptions, wait: false });
      owners.set(operator, task ?? defaultOwner);
      if (operatorOptions.wait !== false) await operator.ready();
      return operator;
    },
  };
}
