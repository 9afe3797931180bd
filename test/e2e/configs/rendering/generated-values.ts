import { createPrivateKey } from 'node:crypto';
import { compareSync } from 'bcryptjs';
import { expect, test } from 'vitest';
import type { Cluster } from '../../../support/cluster.ts';
import { eventually } from '../../../support/eventually.ts';
import { configMap, secret, template } from '../../../support/manifests.ts';
import { scenariosOn } from '../../../support/scenario.ts';

export function testGeneratedValues(cluster: Cluster, operator) {
  const { admin, reports } = cluster;
  const { scenario } = scenariosOn(cluster);
  const plainOf = ({ data }) =>
    Object.fromEntries(Object.entries(data).map(([key, value]) => [key, Buffer.from(value, 'base64').toString()]));

  test.for([
    ['Go', '{{ $pw := randAlphaNum 24 }}', '$pw', 'htpasswd "app" $pw', 'genPrivateKey "rsa"'],
    ['Nunjucks', '{% set pw = randAlphaNum(24) %}', 'pw', 'htpasswd("app", pw)', 'genPrivateKey("ed25519")'],
  ])('in %s are made for each object, and outlive updates and recreation', async ([engine, set, pw, line, key]) => {
    const name = `generated-${engine.toLowerCase()}`;
    const { enforce, staysAtRest } = await scenario(name);
    const templates = (user, type) =>
      ['a', 'b'].map((which) => ({
        excludedPaths: ['.data'],
        enforcedPaths: ['.data.user'],
        recreate: true,
        objectTemplate: `${set}
apiVersion: v1
kind: Secret
metadata: {name: ${which}, namespace: ${name}}
type: ${type}
data:
  password: {{ ${pw} | b64enc }}
stringData:
  user: ${user}
  url: db://app:{{ ${pw} }}@host
  line: {{ ${line} | quote }}
  key: {{ ${key} | quote }}`,
      }));
    const spec = { templateEngine: engine };
    const read = (which) => admin.get(secret(`${name}/${which}`));
    await enforce(templates('one', 'Opaque'), spec);
    const first = await read('a');
    const made = plainOf(first);
    expect(made.password).toMatch(/^[a-zA-Z0-9]{24}$/);
    expect(made.url).toBe(`db://app:${made.password}@host`);
    expect(compareSync(made.password, made.line.replace('app:', ''))).toBe(true);
    expect(createPrivateKey(made.key).type).toBe('private');
    expect(plainOf(await read('b')).password).not.toBe(made.password);

    await enforce(templates('two', 'Opaque'), spec);
    expect(plainOf(await read('a'))).toEqual({ ...made, user: 'two' });
    await enforce(templates('two', 'example.com/other'), spec);
    const second = await read('a');
    expect(second.metadata.uid).not.toBe(first.metadata.uid);
    expect(plainOf(second)).toEqual({ ...made, user: 'two' });
    await staysAtRest();

    await admin.delete(second);
    await eventually(async () => expect(plainOf(await read('a')).password).not.toBe(made.password));
    expect(operator.output).not.toContain(made.password);
  });

  test("are refused in an enforced field, and masked in the server's refusal", async () => {
    const { configure, writes } = await scenario('unfit');
    const object = configMap('unfit/settings');
    object.metadata.labels = { key: '{{ randAlpha 70 }}' };
    const enforced = await reports(await configure([object]), 'RenderFailed');
    expect(JSON.stringify(enforced)).toContain('metadata.labels.key holds a generated value');
    expect(writes()).toEqual([]);
    const config = await configure([template(object, { mode: 'CreateOnly' })]);
    await eventually(async () =>
      expect(JSON.stringify((await admin.get(config)).status)).toContain('\\"<generated>\\"'),
    );
  });
}
