import { once } from 'node:events';
import { messageOf } from '../src/api/errors.ts';
import { type ControlPlane, startControlPlane } from '../test/support/control-plane.ts';
import { type Operator, startOperator } from '../test/support/operator.ts';
import { heading } from './narration.ts';
import { prepareTerminal } from './terminal.ts';
import { tour } from './tour.ts';

let plane: ControlPlane | undefined;
let operator: Operator | undefined;
try {
  heading('Starting a throwaway control plane on loopback (the first run downloads it)');
  plane = await startControlPlane();
  operator = await startOperator(plane);
  console.log(`The API server is at ${plane.server}, and the operator is running.`);
  await tour(plane);
  if (process.stdin.isTTY && process.stdout.isTTY) await stayUp(plane, operator);
} catch (error) {
  console.error(`\nThe demo failed: ${messageOf(error)}`);
  if (operator) console.error(`The operator's log:\n${operator.output}`);
  process.exitCode = 1;
} finally {
  await plane?.stop();
}

async function stayUp(running: ControlPlane, { exited, metricsUrl }: Operator): Promise<void> {
  const { setup } = await prepareTerminal(running);
  heading('Your turn. In another terminal, this points kubectl and nco at the demo cluster:');
  console.log(`  ${setup}

Then follow docs/tutorial.md, or try these:
  kubectl get groupconfigs
  kubectl -n payments-build delete resourcequota team-quota
  kubectl get resourcequotas -A
  nco explain group/finance
  curl ${metricsUrl}/metrics

Ctrl-C stops everything and removes the cluster.`);
  const crashed = exited.then((code) => Promise.reject(new Error(`the operator exited with ${code}`)));
  await Promise.race([once(process, 'SIGINT'), crashed]);
}
