import { Random } from '../../../simulation/runtime/random.ts';
import {
  configMap,
  crd,
  deployment,
  type Manifest,
  manifest,
  namespace,
  namespaceConfig,
  networkPolicy,
  objectConfig,
  quota,
  secret,
  type TemplateInput,
  template,
  volumeClaim,
} from '../../../support/manifests.ts';

export interface TreePair {
  readonly seed: number;
  readonly base: Manifest[];
  readonly tree: Manifest[];
  /** An object that is no config is only in the base. Only `--base` can know that it goes. */
  readonly deletesObjects: boolean;
}

const TEAM = { apiVersion: 'preview.example.com/v1', kind: 'Team' };
const RBAC = 'rbac.authorization.k8s.io/v1';
const ENVIRONMENTS = [['dev'], ['dev', 'prod'], ['prod'], ['dev', 'prod']];
const CHANGE = 0.25;

const teamSpec = {
  type: 'object',
  properties: {
    size: { type: 'string', default: 'small' },
    environments: { type: 'array', items: { type: 'string' } },
  },
};
const namespaced = crd('preview.example.com', 'Team', { type: 'object', properties: { spec: teamSpec } });
export const TEAM_CRD: Manifest = { ...namespaced, spec: { ...(namespaced.spec as object), scope: 'Cluster' } };

/** Gives one of the choices. For the changed tree, that is mostly the same one as for the base. */
type Choose = <T>(what: string, choices: readonly T[]) => T;

/** Every name and every label in a pair begins with `s<seed>`, so many pairs can share a cluster. */
export function pairOf(seed: number): TreePair {
  const random = new Random(seed);
  const drawn = new Map<string, number>();
  const draw = (choices: readonly unknown[]): number => random.between(0, choices.length - 1);
  const first: Choose = (what, choices) => choices[drawn.set(what, draw(choices)).get(what) as number] as never;
  const mayDelete = seed % 3 === 0;
  const second: Choose = (what, choices) => {
    const before = drawn.get(what);
    const choice = choices[
      before === undefined || random.chance(what === 'role' ? 1 : CHANGE) ? draw(choices) : before
    ] as never;
    // Whether a new object with data is made before its Namespace goes is up to the machine, so none is added.
    if (what.startsWith('data ')) return (choices[before ?? 0] && choice) as never;
    return what.startsWith('exists ') && !mayDelete && choices[before ?? 0] ? (true as never) : choice;
  };
  const [base, tree] = [treeOf(`s${seed}`, first), treeOf(`s${seed}`, second)];
  const deletesObjects = onlyIn(base, tree).some(({ kind }) => !kind.endsWith('Config'));
  return { seed, base, tree, deletesObjects };
}

export function onlyIn(base: readonly Manifest[], tree: readonly Manifest[]): Manifest[] {
  const names = new Set(tree.map(nameOf));
  return base.filter((object) => !names.has(nameOf(object)));
}

export function nameOf({ kind, metadata }: Manifest): string {
  return `${kind} ${metadata.namespace ? `${metadata.namespace}/` : ''}${metadata.name}`;
}

function treeOf(id: string, choose: Choose): Manifest[] {
  const mostly = (what: string): boolean => choose(what, [true, true, true, false]);
  const selected = (what: string): Record<string, string> => (mostly(`selected ${what}`) ? { tier: id } : {});
  const teams = ['red', 'blue'].flatMap((team) => {
    const size = choose(`size of ${team}`, [undefined, 'small', 'large']);
    const spec = { size, environments: choose(`environments of ${team}`, ENVIRONMENTS) };
    const object = manifest(TEAM.apiVersion, TEAM.kind, `${id}-${team}`, {
      metadata: { labels: selected(team) },
      spec,
    });
    return mostly(`exists ${team}`) ? [object] : [];
  });
  const own = [
    namespace(`${id}-own`, { ...selected('own'), size: choose('size of own', ['small', 'large']) }),
    secret(`${id}-own/copy`, { theirs: 'their-password' }),
  ];
  const sizes = { small: choose('small', ['1024Mi', '2Gi']), large: choose('large', ['8Gi', '16384Mi']) };
  return [
    namespace(`${id}-hub`),
    configMap(`${id}-hub/sizes`, { ...sizes, ...(mostly('motto') && { motto: 'onward' }) }),
    secret(`${id}-hub/token`, { value: choose('token', ['first-password', 'second-password']) }),
    ...(mostly('exists own') ? own : []),
    ...teams,
    ...(mostly('teams') ? [teamsConfig(id, choose)] : []),
    ...(mostly('baseline') ? [baselineConfig(id, choose)] : []),
    ...(mostly('storage') ? [storageConfig(id, choose)] : []),
  ].map((object) => JSON.parse(JSON.stringify(object)));
}

function teamsConfig(id: string, choose: Choose): Manifest {
  const labels = `{tier: ${id}, size: "{{ $.spec.size }}"}`;
  const text = `{{ range .spec.environments }}\n---\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: "{{ $.Name }}-{{ . }}"\n  labels: ${labels}\n{{ end }}`;
  const policy = choose('namespace policy', [{}, {}, { deletionPolicy: 'Delete' }, { deletionPolicy: 'Orphan' }]);
  return objectConfig(`${id}-teams`, { tier: id }, [template(text, policy)], { source: TEAM });
}

/** Its manifests leave out defaults, and spell quantities, as the server would not store them. */
function baselineConfig(id: string, choose: Choose): Manifest {
  const lookup = (kind: string, name: string): string => `(lookup "v1" "${kind}" "${id}-hub" "${name}").data`;
  const roleRef = { kind: 'ClusterRole', name: choose('role', ['view', 'edit', 'admin']) };
  const subjects = choose('users', [['ann'], ['ann', 'ben']]).map((name) => ({ kind: 'User', name }));
  const settings = {
    motto: `{{ ${lookup('ConfigMap', 'sizes')}.motto | default "none" }}`,
    ...choose('key', [{}, { extra: 'x' }]),
  };
  const limits = [{ type: 'Container', max: { cpu: choose('cpu', ['1000m', '2']) } }];
  const patch = { metadata: { annotations: { owner: choose('owner', ['platform', 'security']) } } };
  const templates: Record<string, TemplateInput> = {
    quota: quota('{{ .Name }}/compute', { memory: `{{ index ${lookup('ConfigMap', 'sizes')} .Labels.size }}` }),
    policy: networkPolicy('{{ .Name }}/web', { ingress: [{ ports: [{ port: choose('port', [80, 443]) }] }] }),
    binding: manifest(RBAC, 'RoleBinding', '{{ .Name }}/access', { roleRef, subjects }),
    settings: template(configMap('{{ .Name }}/settings', settings), {
      mode: choose('mode', ['Enforce', 'Exact', 'CreateOnly', 'Audit', 'Enforce']),
    }),
    limits: manifest('v1', 'LimitRange', '{{ .Name }}/limits', { spec: { limits } }),
    web: deployment('{{ .Name }}/web', choose('replicas', [{}, { replicas: 2 }]), {
      image: choose('image', ['web:1', 'web:2']),
    }),
    copy: manifest('v1', 'Secret', '{{ .Name }}/copy', { data: { value: `{{ ${lookup('Secret', 'token')}.value }}` } }),
    patch: template(manifest('v1', 'Namespace', '{{ .Name }}', patch), { mode: 'Patch' }),
  };
  const chosen = Object.entries(templates).filter(([name]) => choose(`template ${name}`, [true, true, false]));
  const name = choose('name', ['baseline', 'baseline', 'baseline', 'renamed']);
  return namespaceConfig(
    `${id}-${name}`,
    { tier: id },
    chosen.map(([, each]) => each),
  );
}

function storageConfig(id: string, choose: Choose): Manifest {
  const seldom = [true, false, false];
  const made = '(lookup "v1" "LimitRange" .Name "limits").kind | default "none"';
  const password = template(secret('{{ .Name }}/db', { password: '{{ randAlphaNum 16 }}' }), {
    excludedPaths: ['.data'],
  });
  const templates = [
    configMap('{{ .Name }}/follower', { limits: `{{ ${made} }}` }),
    ...(choose('data claim', seldom) ? [volumeClaim('{{ .Name }}/data')] : []),
    ...(choose('data password', seldom) ? [password] : []),
    ...(choose('data orphan', seldom) ? [template(configMap('{{ .Name }}/kept'), { deletionPolicy: 'Orphan' })] : []),
  ];
  const keepOnDelete = choose('keep', [false, false, false, true]);
  return namespaceConfig(`${id}-storage`, { tier: id }, templates, { prune: { keepOnDelete } });
}
