import { createInterface } from 'node:readline';

/** The end of the input is a no. */
export async function agrees(question: string): Promise<boolean> {
  process.stderr.write(question);
  const lines = createInterface({ input: process.stdin });
  const { value = '' } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (!process.stdin.isTTY) process.stderr.write('\n');
  return /^y(es)?$/i.test(value.trim());
}
