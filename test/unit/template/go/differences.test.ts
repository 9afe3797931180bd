import { expect, test } from 'vitest';
import { outcome } from './run.ts';

test.each([
  ['{{ keys (dict "b" 1 "a" 2) }} {{ values (dict "b" 1 "a" 2) }}', '[a b] [2 1]'],
  ['{{ hasKey .Labels "a" }} {{ upper .UID }} {{ repeat (add 1 1) "a" }} {{ slice "abc" 1 }}', 'true U-1 aa bc'],
  ['{{ date "2006" .CreationTimestamp }}', '2024'],
  ['{{ dateInZone "15:04 MST" .CreationTimestamp "Europe/Berlin" }}', '08:08 CET'],
  ['{{ dateInZone "15:04 MST -07:00" 1720000000 "America/New_York" }}', '05:46 EDT -04:00'],
  ['{{ nospace "é à" }} {{ initials "éa üb" }}', 'éà éü'],
  ['{{ toYaml (dict "<<" "a\\u0085b") }}', '"<<": "a\\Nb"'],
  ['{{ (fromYaml "a: [").Error }}', 'not valid YAML'],
  ['{{ toToml (dict "t" (dict "a" (list 1 2)) "n" nil) }}', '[t]\na = [ 1, 2 ]\n'],
])('differs from Helm on purpose: %s', (template, expected) => expect(outcome(template)).toBe(expected));

test.each([
  ['{{ camelcase "fooBar" }}', 'Foobar'],
  ['{{ semverCompare "!=1.1.1" "1.0.0-a" }}', 'true'],
])("follows Sprig 3.2.3 where Helm's later libraries changed: %s", (template, expected) => {
  expect(outcome(template)).toBe(expected);
});
