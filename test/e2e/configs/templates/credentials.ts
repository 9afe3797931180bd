import { expect, test } from 'vitest';
import { binding, namespace, secret } from '../../../support/manifests.ts';
import type { Stage } from './stage.ts';

export function testCredentials(stage: Stage) {
  const { admin, ready, present, gone, matches, released, applyTemplate, label } = stage;

  test('database-password gives each namespace a password of its own, which outlasts the label', async () => {
    const [books] = await Promise.all(
      ['books', 'films'].map((name) => admin.create(namespace(name, { database: 'true' }))),
    );
    const config = await applyTemplate('database-password');
    await ready(config);
    const [ofBooks, ofFilms] = await Promise.all(['books', 'films'].map((name) => present(secret(`${name}/database`))));
    expect(atob(ofBooks.data.password)).toMatch(/^[A-Za-z0-9]{32}$/);
    expect(ofFilms.data).not.toEqual(ofBooks.data);

    await label(books, { database: null });
    await released(ofBooks);
    await label(books, { database: 'true' });
    await matches(ofBooks, { data: ofBooks.data, metadata: { labels: { 'nco.redhatcop.redhat.io/managed': 'true' } } });

    await admin.delete(ofFilms);
    expect((await present(ofFilms)).data).not.toEqual(ofFilms.data);
  });

  test('expiring-access ends by itself, at the time that it was last given', async () => {
    const visited = namespace('visited', { 'expiring-access': 'true' }, { 'access/group': 'on-call' });
    const until = (time) => admin.patch(visited, { metadata: { annotations: { 'access/until': time } } });
    await admin.create(visited);
    await until('2999-01-01');
    const config = await applyTemplate('expiring-access');
    const grant = await matches(binding('visited/expiring-access'), {
      roleRef: { name: 'edit' },
      subjects: [{ kind: 'Group', name: 'on-call' }],
    });

    const end = Date.now() + 1500;
    await until(new Date(end).toISOString());
    await gone(grant);
    expect(Date.now()).toBeGreaterThanOrEqual(end);
    await ready(config);
  });

  test.for([
    ['no-group', { 'access/group': null }],
    ['no-time', { 'access/until': null }],
    ['neither', { 'access/group': null, 'access/until': null }],
    ['no-such-day', { 'access/until': '2999-02-30' }],
  ])('expiring-access ends at once, and the config stays Ready: %s', async ([name, annotations]) => {
    const terms = { 'access/group': 'on-call', 'access/until': '2999-01-01' };
    const visited = await admin.create(namespace(name, { 'expiring-access': 'true' }, terms));
    const config = await applyTemplate('expiring-access');
    const grant = await present(binding(`${name}/expiring-access`));
    await admin.patch(visited, { metadata: { annotations } });
    await gone(grant);
    await ready(config);
  });
}
