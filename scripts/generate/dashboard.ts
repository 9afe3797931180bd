import { NAME } from './product.ts';

type Query = readonly [expr: string, legend: string];

interface Panel {
  readonly type: 'stat' | 'timeseries';
  readonly title: string;
  readonly description: string;
  readonly queries: readonly Query[];
  readonly unit?: string;
  /** Grafana's threshold steps: the colour from each value upwards. */
  readonly steps?: readonly { readonly color: string; readonly value: number | null }[];
}

const DATASOURCE = { type: 'prometheus', uid: '$datasource' };
const CHOSEN = 'config=~"$config"';
const BY_CONFIG = 'by (config_kind, config)';
const CONFIG = '{{config_kind}}/{{config}}';
const GRID_WIDTH = 24;

const NOT_READY = `max ${BY_CONFIG} (nco_config_ready{${CHOSEN}}) == 0 unless on (config_kind, config) nco_config_suspended == 1`;
const perMinute = (counter: string): string => `60 * sum ${BY_CONFIG} (rate(${counter}{${CHOSEN}}[$__rate_interval]))`;
const repairTime = (quantile: number): string =>
  `histogram_quantile(${quantile}, sum by (le) (rate(nco_repair_duration_seconds_bucket[$__rate_interval])))`;

function stat(title: string, description: string, expr: string, atZero: string, above: string): Panel {
  const steps = [
    { color: atZero, value: null },
    { color: above, value: 1 },
  ];
  return { type: 'stat', title, description, queries: [[`${expr} or vector(0)`, title]], steps };
}

function graph(title: string, description: string, queries: readonly Query[], unit = 'short'): Panel {
  return { type: 'timeseries', title, description, queries, unit };
}

const ROWS: readonly (readonly Panel[])[] = [
  [
    stat('Leaders', 'Replicas that write. With none, nothing is enforced.', 'sum(nco_leader)', 'red', 'green'),
    stat('Configs not Ready', 'Suspended configs are left out.', `count(${NOT_READY})`, 'green', 'red'),
    stat(
      'Failed objects',
      'They cannot be written or pruned.',
      `sum(nco_objects{${CHOSEN},state="failed"})`,
      'green',
      'red',
    ),
    stat(
      'Failed sources',
      'A template fails to render for them.',
      `sum(nco_failed_sources{${CHOSEN}})`,
      'green',
      'red',
    ),
    stat(
      'Waiting to be pruned',
      'See nco approve.',
      `sum(nco_objects{${CHOSEN},state="pending_prune"})`,
      'green',
      'orange',
    ),
    stat(
      'Retained objects',
      'They hold data, and are no longer rendered. See nco approve.',
      `sum(nco_objects{${CHOSEN},state="retained"})`,
      'green',
      'orange',
    ),
    stat('Paused objects', 'See nco pause.', `sum(nco_objects{${CHOSEN},state="paused"})`, 'green', 'orange'),
  ],
  [
    graph('Objects by state', 'All managed objects.', [[`sum by (state) (nco_objects{${CHOSEN}})`, '{{state}}']]),
    graph('Objects that are not in sync', 'nco get CONFIG names them.', [
      [`sum by (config_kind, config, state) (nco_objects{${CHOSEN},state!="in_sync"}) > 0`, `${CONFIG} {{state}}`],
    ]),
    graph('Configs that need attention', "The config's Ready condition says more.", [
      [`count ${BY_CONFIG} (${NOT_READY})`, `${CONFIG} not Ready`],
      [`max ${BY_CONFIG} (nco_config_suspended{${CHOSEN}}) > 0`, `${CONFIG} suspended`],
      [`max ${BY_CONFIG} (nco_pauses{${CHOSEN}}) > 0`, `${CONFIG} pauses`],
      [`max ${BY_CONFIG} (nco_rejected_sources{${CHOSEN}}) > 0`, `${CONFIG} rejected sources`],
    ]),
  ],
  [
    graph('Rollouts under way', 'nco rollout status CONFIG says more.', [
      [
        `max by (config_kind, config, phase) (nco_rollout_phase{${CHOSEN},phase!="Complete"}) > 0`,
        `${CONFIG} {{phase}}`,
      ],
    ]),
    graph('Sources of those rollouts', 'Those that wait are still on an earlier revision.', [
      [`sum by (config_kind, config, state) (nco_rollout_sources{${CHOSEN}}) > 0`, `${CONFIG} {{state}}`],
    ]),
  ],
  [
    graph('Repairs a minute', 'Edits and deletions that were undone.', [[perMinute('nco_repairs_total'), CONFIG]]),
    graph('Deletions a minute', 'Objects that were no longer rendered.', [[perMinute('nco_prunes_total'), CONFIG]]),
    graph('Render errors a minute', 'Each is one template for one source.', [
      [perMinute('nco_render_errors_total'), CONFIG],
    ]),
  ],
  [
    graph(
      'Time to repair',
      'From seeing an edit to undoing it, in all configs.',
      [
        [repairTime(0.5), 'median'],
        [repairTime(0.99), 'p99'],
      ],
      's',
    ),
    graph(
      'API requests',
      'Code 0 means that no answer came.',
      [['sum by (verb, code) (rate(nco_api_requests_total[$__rate_interval]))', '{{verb}} {{code}}']],
      'reqps',
    ),
    graph('Work waiting', 'It should return to zero after each change.', [
      ['sum by (queue) (nco_queue_depth)', '{{queue}}'],
    ]),
  ],
];

const heightOf = (row: readonly Panel[]): number => (row[0]?.type === 'stat' ? 4 : 8);

function panelsOf(row: readonly Panel[], index: number): object[] {
  const y = ROWS.slice(0, index).reduce((sum, above) => sum + heightOf(above), 0);
  // Grafana's grid has whole columns.
  const left = (column: number): number => Math.round((column * GRID_WIDTH) / row.length);
  return row.map(({ queries, unit, steps, ...fields }, column) => ({
    id: index * 10 + column + 1,
    ...fields,
    datasource: DATASOURCE,
    gridPos: { x: left(column), y, w: left(column + 1) - left(column), h: heightOf(row) },
    fieldConfig: { defaults: { unit, min: 0, thresholds: steps && { mode: 'absolute', steps } }, overrides: [] },
    targets: queries.map(([expr, legendFormat], i) => ({
      refId: String.fromCharCode(65 + i),
      datasource: DATASOURCE,
      expr,
      legendFormat,
      instant: fields.type === 'stat',
    })),
  }));
}

/** Grafana's JSON model. */
export const DASHBOARD = {
  uid: NAME,
  title: 'Namespace config operator',
  tags: ['nco', 'kubernetes'],
  schemaVersion: 39,
  time: { from: 'now-6h', to: 'now' },
  refresh: '30s',
  templating: {
    list: [
      { name: 'datasource', label: 'Data source', type: 'datasource', query: 'prometheus' },
      {
        ...{ name: 'config', label: 'Config', type: 'query', datasource: DATASOURCE },
        query: 'label_values(nco_config_ready, config)',
        // 2 is "when the time range changes", and 1 is alphabetical.
        ...{ refresh: 2, sort: 1, multi: true, includeAll: true, allValue: '.*' },
        current: { text: 'All', value: '$__all' },
      },
    ],
  },
  panels: ROWS.flatMap(panelsOf),
};
