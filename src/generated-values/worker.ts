import { parentPort } from 'node:worker_threads';
import { makeSlowValue, type SlowOrder } from './slow-values.ts';

parentPort?.on('message', (order: SlowOrder) => parentPort?.postMessage(makeSlowValue(order)));
