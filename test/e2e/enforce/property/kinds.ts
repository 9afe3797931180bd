import { crd } from '../../../support/manifests.ts';
import { type Slot, slot } from './slots.ts';

export interface Kind {
  readonly kind: string;
  readonly versions: string[];
  readonly slots: Slot[];
  /** What every object of the kind has. */
  readonly base?: object;
  readonly clusterScoped?: boolean;
  /** The server refuses some updates. */
  readonly immutable?: boolean;
  /** The paths that the server fills in differently for each object. */
  readonly assigned?: RegExp;
  /** The defaults that the server derives from another field, and which may outlast it. */
  readonly derived?: RegExp;
  /** The map that the manual says is held as a whole, if the template declares it. */
  readonly whole?: RegExp;
  /** The paths that the manual says are held as a whole, declared or not. */
  readonly voiding?: RegExp;
}

/** The webhook rewrites these. */
const IMAGES = ['app:1', 'app:2', 'app:3'];
const RBAC = 'rbac.authorization.k8s.io';
const required = { required: true };
const unpatched = { unpatched: true };
const named = (...names) => names.map((name) => ({ name }));

const METADATA = [slot('metadata.labels.team', ['a', 'b', '']), slot('metadata.annotations.note', ['a', 'b', 'c'])];

function podSlots(at: string, traits = {}): Slot[] {
  const web = `${at}.spec.containers.name=web`;
  const fromField = { name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } };
  const [a, b] = ['A', 'B'].map((name) => (value) => ({ name, value }));
  const tolerate = (key) => ({ key, operator: 'Exists', effect: 'NoSchedule' });
  const sidecars = IMAGES.map((image) => ({ name: 'sidecar', image }));
  const limits = [
    { limits: { cpu: '0.5' } },
    { limits: { cpu: '2', memory: '1024Mi' } },
    { requests: { cpu: '100m' } },
  ];
  const volumes = [{ emptyDir: {} }, { configMap: { name: 'a' } }, { secret: { secretName: 'a' } }];
  return [
    slot(`${web}.image`, IMAGES, required),
    slot(`${web}.env`, [[a('1')], [a('2'), b('app:1')], [b('2'), a('1')], [fromField]]),
    slot(`${web}.args`, [['-a'], ['-a', '-b'], ['-c', 'app:2']]),
    slot(`${web}.ports`, [[{ containerPort: 80 }], [{ containerPort: 80, name: 'http' }, { containerPort: 81 }]]),
    slot(`${web}.resources`, limits),
    slot(`${web}.livenessProbe`, [{ tcpSocket: { port: 80 } }, { httpGet: { port: 80 }, periodSeconds: 5 }]),
    slot(`${web}.securityContext.runAsNonRoot`, [true, false]),
    slot(`${at}.spec.containers.name=sidecar`, sidecars),
    slot(
      `${at}.spec.volumes`,
      volumes.map((source) => [{ name: 'data', ...source }]),
    ),
    slot(`${at}.spec.tolerations`, [[tolerate('a')], [tolerate('b'), tolerate('a')]]),
    slot(`${at}.spec.nodeSelector`, [{ disk: 'ssd' }, { disk: 'hdd', zone: 'a' }]),
    slot(`${at}.spec.serviceAccountName`, ['a', 'b']),
    slot(`${at}.spec.hostNetwork`, [false]),
    slot(`${at}.spec.terminationGracePeriodSeconds`, [0, 30, 60]),
    slot(`${at}.metadata.annotations.restarted`, ['1', '2']),
  ].map((each) => ({ ...each, ...traits }));
}

function workload(kind: string, ...slots: Slot[]): Kind {
  const labels = { app: 'web' };
  return {
    kind,
    versions: ['apps/v1'],
    base: { spec: { selector: { matchLabels: labels }, template: { metadata: { labels } } } },
    slots: [...podSlots('spec.template'), slot('spec.minReadySeconds', [0, 1, 2]), ...slots],
    whole: /nodeSelector/,
  };
}

const job = { template: { spec: { restartPolicy: 'Never' } } };
const rule = (resource, ...verbs) => ({ apiGroups: [''], resources: [resource], verbs });
const rules = slot('rules', [
  [rule('pods', 'get')],
  [rule('pods', 'get', 'list'), rule('services', 'get')],
  [{ ...rule('pods', 'get'), resourceNames: ['a'] }],
]);
const user = (name) => ({ kind: 'User', name });
const port = (number, fields = {}) => ({ name: `p${number}`, port: number, ...fields });
const selectors = [{ matchLabels: { a: '1' } }, { matchLabels: { a: '2', b: '1' } }];
const backend = (name) => ({ service: { name, port: { number: 80 } } });
const route = (host, name) => ({ host, http: { paths: [{ path: '/', pathType: 'Prefix', backend: backend(name) }] } });
const usage = (name, averageUtilization) => ({
  type: 'Resource',
  resource: { name, target: { type: 'Utilization', averageUtilization } },
});

const BUILT_IN: Kind[] = [
  {
    kind: 'ConfigMap',
    versions: ['v1'],
    slots: [
      slot('data.a', IMAGES),
      slot('data.b', ['', 'true', 'two\nlines\n']),
      slot('binaryData.c', ['YQ==', 'Yg==']),
    ],
  },
  {
    kind: 'Secret',
    versions: ['v1'],
    immutable: true,
    slots: [
      slot('data.a', ['YQ==', 'Yg==', '']),
      slot('data.b', ['YQ==', 'Yg==']),
      slot('type', ['Opaque', 'example.com/other'], unpatched),
    ],
  },
  {
    kind: 'ServiceAccount',
    versions: ['v1'],
    slots: [
      slot('automountServiceAccountToken', [true, false]),
      slot('imagePullSecrets', [named('a'), named('b', 'a'), named('c')]),
      slot('secrets', [named('a'), named('b', 'c')]),
    ],
  },
  {
    kind: 'Service',
    versions: ['v1'],
    immutable: true,
    assigned: /clusterIP|nodePort/,
    derived: /targetPort/,
    whole: /selector/,
    slots: [
      slot('spec.ports', [[port(80)], [port(80, { targetPort: 'http' }), port(81)], [port(82)]], required),
      slot('spec.selector', [{ a: '1' }, { a: '2', b: '1' }]),
      slot('spec.type', ['ClusterIP', 'NodePort']),
      slot('spec.sessionAffinity', ['None', 'ClientIP']),
      slot('spec.publishNotReadyAddresses', [true, false]),
    ],
  },
  {
    kind: 'ResourceQuota',
    versions: ['v1'],
    immutable: true,
    voiding: /scopes/,
    slots: [
      slot('spec.hard.cpu', ['0.5', '2', 4]),
      slot('spec.hard.memory', ['1024Mi', '2Gi']),
      slot('spec.hard.pods', ['0', '10']),
      slot('spec.scopes', [['Terminating'], ['NotTerminating']], unpatched),
    ],
  },
  {
    kind: 'LimitRange',
    versions: ['v1'],
    slots: [
      slot(
        'spec.limits.type=Pod',
        ['1', '0.5'].map((cpu) => ({ type: 'Pod', max: { cpu } })),
        { ...required, ...unpatched },
      ),
      slot(
        'spec.limits.type=Container',
        ['1024Mi', '2Gi'].map((memory) => ({ type: 'Container', max: { memory } })),
        { unshared: true },
      ),
    ],
  },
  workload(
    'Deployment',
    slot('spec.replicas', [0, 2, 3]),
    slot('spec.strategy', [{ type: 'Recreate' }, { type: 'RollingUpdate', rollingUpdate: { maxSurge: 2 } }]),
  ),
  {
    ...workload('DaemonSet', slot('spec.updateStrategy.type', ['OnDelete', 'RollingUpdate'])),
    derived: /rollingUpdate/,
  },
  {
    ...workload('StatefulSet', slot('spec.podManagementPolicy', ['Parallel', 'OrderedReady'], unpatched)),
    immutable: true,
  },
  {
    kind: 'Job',
    versions: ['batch/v1'],
    base: { spec: job },
    immutable: true,
    assigned: /controller-uid|job-name/,
    whole: /nodeSelector/,
    slots: [...podSlots('spec.template', unpatched), slot('spec.activeDeadlineSeconds', [60, 90])],
  },
  {
    kind: 'CronJob',
    versions: ['batch/v1'],
    base: { spec: { jobTemplate: { spec: job } } },
    whole: /nodeSelector/,
    slots: [
      ...podSlots('spec.jobTemplate.spec.template'),
      slot('spec.schedule', ['@daily', '0 1 * * *'], required),
      slot('spec.suspend', [true, false]),
    ],
  },
  {
    kind: 'NetworkPolicy',
    versions: ['networking.k8s.io/v1'],
    base: { spec: { podSelector: {} } },
    derived: /policyTypes/,
    voiding: /^\.spec/,
    slots: [
      slot('spec.podSelector', [{}, ...selectors], required),
      slot('spec.ingress', [
        [],
        [{ ports: [{ port: 80 }] }],
        [{ from: [{ podSelector: {} }] }, { ports: [{ port: 81 }] }],
      ]),
      slot('spec.egress', [[{}], [{ to: [{ ipBlock: { cidr: '10.0.0.0/8' } }] }]]),
    ],
  },
  {
    kind: 'Ingress',
    versions: ['networking.k8s.io/v1'],
    slots: [
      slot(
        'spec.rules',
        [[route('a.example.com', 'a')], [route('b.example.com', 'a'), route('a.example.com', 'b')]],
        required,
      ),
      slot('spec.ingressClassName', ['a', 'b']),
      slot('spec.defaultBackend', [backend('a'), { resource: { kind: 'Bucket', name: 'a' } }]),
      slot('spec.tls', [[{ secretName: 'a' }], [{ secretName: 'b', hosts: ['a.example.com'] }]]),
    ],
  },
  {
    kind: 'PodDisruptionBudget',
    versions: ['policy/v1'],
    whole: /selector/,
    slots: [slot('spec.selector', selectors), slot('spec.minAvailable', [0, 1, '50%'])],
  },
  {
    kind: 'HorizontalPodAutoscaler',
    versions: ['autoscaling/v2'],
    base: { spec: { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' } } },
    slots: [
      slot('spec.maxReplicas', [3, 5], required),
      slot('spec.minReplicas', [1, 2]),
      slot('spec.metrics', [[usage('cpu', 50)], [usage('memory', 60), usage('cpu', 70)]]),
      slot('spec.behavior', [{ scaleDown: { stabilizationWindowSeconds: 60 } }, { scaleUp: { selectPolicy: 'Min' } }]),
    ],
  },
  { kind: 'Role', versions: [`${RBAC}/v1`], slots: [rules] },
  { kind: 'ClusterRole', versions: [`${RBAC}/v1`], clusterScoped: true, slots: [rules] },
  {
    kind: 'RoleBinding',
    versions: [`${RBAC}/v1`],
    base: { roleRef: { apiGroup: RBAC, kind: 'ClusterRole' } },
    slots: [
      slot('roleRef.name', ['view', 'edit'], { ...required, ...unpatched }),
      slot('subjects', [[user('a')], [user('b'), user('a')], [{ kind: 'ServiceAccount', name: 'c', namespace: 'c' }]]),
    ],
  },
  {
    kind: 'StorageClass',
    versions: ['storage.k8s.io/v1'],
    base: { provisioner: 'example.com/disk' },
    clusterScoped: true,
    immutable: true,
    slots: [
      slot('parameters.type', ['ssd', 'hdd'], unpatched),
      slot('reclaimPolicy', ['Retain', 'Delete'], unpatched),
      slot('allowVolumeExpansion', [true, false]),
      slot('mountOptions', [['a'], ['b', 'a']]),
    ],
  },
];

const GROUP = 'property.example.com';
const text = { type: 'string' };
const closed = (properties, fields = {}) => ({ type: 'object', properties, ...fields });
const list = (type, items, fields = {}) => ({ type: 'array', items, 'x-kubernetes-list-type': type, ...fields });
const part = closed({ name: text, image: text, weight: { type: 'integer', default: 1 } }, { required: ['name'] });
const WIDGET = {
  image: text,
  size: { type: 'integer', default: 1 },
  limits: closed({ max: { type: 'integer' }, unit: { ...text, default: 'm' } }),
  containers: list('map', part, { 'x-kubernetes-list-map-keys': ['name'] }),
  steps: list('atomic', part),
  windows: list('atomic', closed({ day: text, hours: { type: 'integer', default: 8 } })),
  tags: list('set', text),
  selector: { type: 'object', additionalProperties: text, 'x-kubernetes-map-type': 'atomic' },
  anything: { 'x-kubernetes-preserve-unknown-fields': true },
  free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
};

function widgets() {
  const version = (name, storage, properties) => {
    const openAPIV3Schema = closed({ spec: closed({ ...WIDGET, ...properties }) });
    return { name, served: true, storage, schema: { openAPIV3Schema } };
  };
  const definition = crd(GROUP, 'Widget');
  const versions = [version('v1', false, {}), version('v2', true, { tier: { ...text, default: 'basic' } })];
  return { ...definition, spec: { ...(definition.spec as object), versions } };
}

export const CRDS = [widgets(), crd(GROUP, 'Blob')];

const parts = [
  named('a'),
  [
    { name: 'b', image: 'app:1' },
    { name: 'a', weight: 2 },
  ],
  [{ name: 'a', image: 'app:2' }],
];
const customSlots = [
  slot('spec.image', IMAGES),
  slot('spec.size', [0, 1, 2]),
  slot('spec.limits', [{}, { max: 1 }, { max: 2, unit: 'k' }]),
  slot('spec.containers', parts),
  slot('spec.steps', [[], ...parts]),
  slot('spec.windows', [[{ day: 'mon' }], [{ day: 'tue', hours: 4 }, { day: 'wed' }]]),
  slot('spec.tags', [['a'], ['b', 'a'], ['c']]),
  slot('spec.selector', [{ a: '1' }, { a: '2', b: '1' }]),
  slot('spec.free', [{ a: { b: 1 } }, { a: { c: [1, 2] }, d: false }, { e: 'app:3' }]),
  slot('spec.anything', ['text', { a: 1 }, [1]], unpatched),
];
const custom = { base: { spec: {} }, slots: customSlots };
const widget = { ...custom, kind: 'Widget', versions: [`${GROUP}/v1`, `${GROUP}/v2`], whole: /selector/ };
const blob = { ...custom, kind: 'Blob', versions: [`${GROUP}/v1`] };

/** A kind that is listed more often is drawn more often. */
export const KINDS: Kind[] = [...BUILT_IN, widget, widget, widget, widget, blob].map((kind) => ({
  ...kind,
  slots: [...kind.slots, ...METADATA],
}));
