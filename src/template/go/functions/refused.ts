export const REFUSED: Readonly<Record<string, readonly string[]>> = {
  'the clock': ['now', 'ago'],
  chance: [
    ...['shuffle', 'encryptAES', 'genCA', 'genCAWithKey'],
    ...['genSelfSignedCert', 'genSelfSignedCertWithKey', 'genSignedCert', 'genSignedCertWithKey'],
  ],
  'the environment': ['env', 'expandenv'],
  'the network': ['getHostByName'],
};

export function dependsOn(cause: string): string {
  return `its result depends on ${cause}, so it could never be enforced`;
}

/** Why Sprig's function of this name is not offered, if it is one of those. */
export function whyNotOffered(name: string): string | undefined {
  const cause = Object.keys(REFUSED).find((key) => REFUSED[key]?.includes(name));
  return cause && `function "${name}" is refused: ${dependsOn(cause)}`;
}
