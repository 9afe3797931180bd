import { RBAC_GROUP } from '../../src/api/stored-type.ts';
import { LABELS, NAME } from './product.ts';

const CONFIG = '{{ $labels.config_kind }} {{ $labels.config }}';
/** Someone has stopped it on purpose. */
const UNLESS_SUSPENDED = 'unless on (config_kind, config) nco_config_suspended == 1';

/** A rollout may wait for days by design. That does not excuse a failure meanwhile. */
const UNLESS_WAITING =
  'unless on (config_kind, config) (nco_rollout_phase{phase=~"Soaking|AwaitingPromotion"} == 1 ' +
  'unless on (config_kind, config) (nco_objects{state="failed"} > 0 or nco_failed_sources > 0))';

const ALERTS = [
  {
    alert: 'NcoNoLeader',
    expr: 'absent(nco_leader == 1)',
    for: '5m',
    labels: { severity: 'critical' },
    annotations: { summary: 'No replica of the operator leads, so nothing is enforced.' },
  },
  {
    alert: 'NcoConfigNotReady',
    expr: `max by (config_kind, config) (nco_config_ready) == 0 ${UNLESS_SUSPENDED} ${UNLESS_WAITING}`,
    for: '15m',
    labels: { severity: 'warning' },
    annotations: { summary: `${CONFIG} is not Ready. Its Ready condition says why.` },
  },
  {
    alert: 'NcoRolloutHalted',
    expr: `max by (config_kind, config) (nco_rollout_phase{phase="Halted"}) == 1 ${UNLESS_SUSPENDED}`,
    for: '5m',
    labels: { severity: 'warning' },
    annotations: { summary: `The rollout of ${CONFIG} has halted. nco rollout status says what failed.` },
  },
  {
    alert: 'NcoRolloutSlow',
    // A source that fails for a moment during each soak holds a rollout back for good, with no halt that lasts.
    expr: `max by (config_kind, config) (nco_rollout_phase{phase=~"Progressing|Soaking|Halted"}) == 1 ${UNLESS_SUSPENDED}`,
    for: '1d',
    labels: { severity: 'warning' },
    annotations: { summary: `The rollout of ${CONFIG} has taken a day. A source may keep restarting its soak.` },
  },
  {
    alert: 'NcoConstantRepairs',
    // A contested object is repaired at least every 30 s, which is 20 times in this window.
    expr: `sum by (config_kind, config) (increase(nco_repairs_total[10m])) > 10 ${UNLESS_SUSPENDED}`,
    for: '30m',
    labels: { severity: 'warning' },
    annotations: { summary: `Something keeps changing the objects of ${CONFIG}. Its Events name the field manager.` },
  },
  {
    alert: 'NcoObjectsRetained',
    expr: 'max by (config_kind, config) (nco_objects{state="retained"}) > 0',
    // Long enough for a source that vanished by mistake to come back.
    for: '1h',
    labels: { severity: 'info' },
    annotations: { summary: `${CONFIG} keeps objects that hold data and are no longer rendered. See nco approve.` },
  },
  {
    alert: 'NcoApiErrors',
    expr: 'sum(rate(nco_api_requests_total{code=~"429|5.."}[10m])) / sum(rate(nco_api_requests_total[10m])) > 0.1',
    for: '15m',
    labels: { severity: 'warning' },
    annotations: { summary: "The API server fails or throttles over a tenth of the operator's requests." },
  },
];

/** The `spec` of each object that serves, scrapes or alerts on the metrics, by kind. */
export const METRICS_SPECS = {
  Service: { selector: LABELS, ports: [{ name: 'metrics', port: 8080, targetPort: 'metrics' }] },
  ServiceMonitor: { selector: { matchLabels: LABELS }, endpoints: [{ port: 'metrics' }] },
  PrometheusRule: { groups: [{ name: NAME, rules: ALERTS }] },
};

const READ = ['get', 'list', 'watch'];

export const SCRAPER_NAME = `${NAME}-prometheus`;

/** What lets OpenShift's platform Prometheus find the pod, by kind. It has no cluster-wide right to. */
export const SCRAPER_RBAC = {
  Role: {
    rules: [
      { apiGroups: [''], resources: ['endpoints', 'pods', 'services'], verbs: READ },
      { apiGroups: ['discovery.k8s.io'], resources: ['endpointslices'], verbs: READ },
    ],
  },
  RoleBinding: {
    roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: SCRAPER_NAME },
    subjects: [{ kind: 'ServiceAccount', name: 'prometheus-k8s', namespace: 'openshift-monitoring' }],
  },
};

export const METRICS_SERVICE = {
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name: `${NAME}-metrics`, labels: LABELS },
  spec: METRICS_SPECS.Service,
};
