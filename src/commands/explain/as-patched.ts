import { recordedParts } from '../../controller/model/recorded.ts';
import type { Claim } from '../../controller/model/rows.ts';
import { secretsAround } from '../../controller/model/secrets.ts';
import { differenceAt } from '../../enforce/compare/compare.ts';
import { Owners } from '../../enforce/compare/owners.ts';
import { describePlace } from '../../enforce/compare/places.ts';
import { declaredBy, type Field } from '../../enforce/patch/fields.ts';
import { redact } from '../../enforce/secrets.ts';
import { contentOf } from '../../enforce/snapshot.ts';
import type { Interest } from './as-object.ts';
import type { Examined } from './examine.ts';
import { whatWithdrawalDoes } from './pruning.ts';
import { standingOf, visibleChange } from './standing.ts';

/** One config's patch on the target. */
export interface PatchAccount {
  readonly interests: readonly Interest[];
  /** How many more sources have a part in it, which were not looked at. */
  readonly unread: number;
  readonly differs: readonly string[];
  /** The field managers that hold what differs. */
  readonly culprits: readonly string[];
}

export function explainPatch(finding: Examined): PatchAccount {
  const { entry, live, pruner, leftovers } = finding;
  const secrets = secretsAround(entry);
  const content = live ? contentOf(live) : {};
  const owners = Owners.of(live?.managers ?? [], '');
  const fieldsOf = ({ desired }: Claim): Field[] =>
    declaredBy(contentOf(desired), content, owners).fields.filter(({ value }) => value !== undefined);
  const described = (fields: readonly Field[]): string[] => [
    ...new Set(fields.map(({ place }) => redact(describePlace(place), secrets))),
  ];

  const held = entry.claims.map((claim): Interest => {
    const { pair, policy } = claim;
    return {
      ...{ config: pair.config.key, source: pair.source, template: policy.index, mode: policy.mode, patch: true },
      ...standingOf(finding, pair.config, finding.outcomeOf(claim)),
      templateName: policy.name,
      held: described(fieldsOf(claim)),
      pruning: whatWithdrawalDoes(claim),
    };
  });
  const withdrawn = leftovers.flatMap(({ config, source }): Interest[] =>
    pruner ? [{ config, source, patch: true, ...standingOf(finding, pruner, entry.unwanted?.outcome) }] : [],
  );
  // Where the operator is content, what falls short is the server's own way to store a value.
  const open = entry.claims.filter(({ outcome }) => live && (outcome.state !== 'inSync' || visibleChange(finding)));
  const lacking = open.flatMap(fieldsOf).filter((field) => differenceAt({ content, owners }, field));
  const interests = [...held, ...withdrawn];
  const read = new Set(interests.map(({ source }) => source));
  return {
    interests,
    unread: recordedParts(entry).filter(({ source }) => !read.has(source)).length,
    differs: described(lacking),
    culprits: lacking.flatMap((field) => differenceAt({ content, owners }, field)?.others ?? []),
  };
}
