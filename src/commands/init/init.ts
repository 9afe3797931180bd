import { InputError } from '../../api/errors.ts';
import { API_VERSION } from '../../api/kinds.ts';
import { groupKind, type KubeObject } from '../../api/object.ts';
import { whatToRenderFor } from '../../enforce/stored-form.ts';
import { describeRef, NAMESPACES, type Resource, serves } from '../../kube/resource.ts';
import { slug } from '../../template/slug.ts';
import { writeYaml } from '../../template/yaml/write.ts';
import { type Cluster, withCluster } from '../common/cluster.ts';
import type { ClusterFlags } from '../common/flags.ts';
import { print, printError } from '../common/print.ts';
import { checkNamespace, resolveStoredKind } from '../common/targets.ts';
import { printable } from '../common/terminal.ts';
import { asDeclared } from './declared.ts';
import { whyLeftOut } from './left-out.ts';
import { spreadBy } from './spread.ts';
import { templateOf } from './template.ts';

export interface InitOptions extends ClusterFlags {
  readonly fromNamespace: string;
  readonly kinds: string;
}

const MAX_LABEL_LENGTH = 63;

export async function initCommand({ fromNamespace: namespace, kinds, ...flags }: InitOptions): Promise<void> {
  checkNamespace(namespace);
  const spellings = kinds.split(',').flatMap((kind) => kind.trim() || []);
  if (spellings.length === 0) throw new InputError('--kinds needs a kind, such as --kinds quota,cm');
  const objects = await withCluster(flags, { command: 'init' }, (cluster) => read(cluster, namespace, spellings));

  const templates = objects.flatMap((object) => {
    const subject = describeRef({ resource: object, name: object.metadata.name });
    const why = whyLeftOut(object);
    if (why) remark(`note: left out ${subject}: ${why}`);
    if (why) return [];
    const { text, mentions } = templateOf(asDeclared(object), namespace);
    if (mentions.length > 0)
      remark(`warning: ${subject} still says "${namespace}" at ${mentions.join(', ')}, and will in every namespace`);
    const spread = spreadBy(object, namespace);
    if (spread) remark(`warning: ${subject} ${spread}`);
    return { objectTemplate: text };
  });
  if (templates.length === 0)
    throw new InputError(`the namespace ${namespace} has nothing of its own to take; --kinds names other kinds`);

  const name = slug(MAX_LABEL_LENGTH, `like-${namespace}`);
  const spec = { labelSelector: { matchLabels: { [name]: 'true' } }, templates };
  await print([
    `# Gives a namespace what ${namespace} has.\n#\n# Opt in:  kubectl label namespace my-app ${name}=true\n`,
    writeYaml({ apiVersion: API_VERSION, kind: 'NamespaceConfig', metadata: { name }, spec }, { blocks: true }),
  ]);
}

/** A Role's name can hold a line break. */
function remark(line: string): void {
  printError(`${printable(line)}\n`);
}

async function read(cluster: Cluster, namespace: string, spellings: readonly string[]): Promise<KubeObject[]> {
  const resources = new Map<string, Resource>();
  for (const spelling of spellings) {
    const resource = await resolveStoredKind(cluster, spelling);
    checkKind(resource);
    resources.set(groupKind(resource), resource);
  }
  const objects: KubeObject[] = [];
  for (const resource of resources.values())
    await cluster.client.list(resource, { namespace }, (object) => objects.push(object));
  // The server lists nothing, and reports no error, for a namespace that does not exist.
  if (objects.length === 0 && !(await cluster.client.get({ resource: NAMESPACES, name: namespace })))
    throw new InputError(`there is no namespace called ${namespace}`);
  return objects;
}

function checkKind(resource: Resource): void {
  if (!resource.namespaced) throw new InputError(`--kinds: a ${resource.kind} is not in a namespace`);
  if (whatToRenderFor(resource) || !['list', 'create', 'delete'].every((verb) => serves(resource, verb)))
    throw new InputError(`--kinds: a config cannot keep a ${resource.kind} in place`);
}
