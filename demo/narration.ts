import { nco } from '../test/support/command.ts';

export function heading(text: string): void {
  console.log(`\n== ${text}`);
}

/** Runs the command and shows what it prints. */
export async function ask(kubeconfig: string, question: string, words: string, expectedCode = 0): Promise<void> {
  heading(`${question} Run: nco ${words}`);
  const { code, stdout, stderr } = await nco([...words.split(' '), `--kubeconfig=${kubeconfig}`]);
  if (code !== expectedCode) throw new Error(stderr || stdout);
  console.log(stdout.trimEnd().replace(/^(?=.)/gm, '  '));
}
