import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { build, type Plugin } from 'esbuild';
import { billOfMaterials, lockFile } from './audit-files.ts';
import { bundledPackages } from './bundled-packages.ts';
import { editorSchemaFiles } from './generate/editor-schemas.ts';
import { thirdPartyNotices } from './third-party-notices.ts';

/** KubeConfig takes two names from the index of the generated client, which would bring in every kind's class. */
const withoutGeneratedClient: Plugin = {
  name: 'without-generated-client',
  setup(bundler): void {
    bundler.onLoad({ filter: /client-node.dist.gen.index\.js$/ }, () => ({
      contents: "export * from './configuration.js'; export * from './servers.js';",
    }));
  },
};

/**
 * An `import` of node:http reads each of its exports, and `WebSocket` then loads all of undici, which costs 9 MiB. With
 * `require`, an export is read when it is used.
 */
const withoutUndici: Plugin = {
  name: 'without-undici',
  setup(bundler): void {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /^http$/, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http');",
    }));
  },
};

// Bundling keeps only KubeConfig of @kubernetes/client-node; importing all of it costs 1 s and 70 MB.
const { outputFiles, metafile } = await build({
  entryPoints: {
    nco: 'src/commands/main.ts',
    'nunjucks-child': 'src/template/nunjucks/child.ts',
    'values-worker': 'src/generated-values/worker.ts',
  },
  // Nunjucks loads it only to watch template files.
  external: ['chokidar'],
  // node-fetch, which KubeConfig imports, needs it only on ancient Nodes, and it warns about punycode on new ones.
  alias: { 'whatwg-url': 'node:url' },
  plugins: [withoutGeneratedClient, withoutUndici],
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.20',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'linked',
  metafile: true,
  write: false,
  banner: { js: "import{createRequire as ncoRequire}from'node:module';const require=ncoRequire(import.meta.url);" },
});

const packages = bundledPackages(metafile);
const otherFiles = [
  ...Object.entries(editorSchemaFiles('dist')).map(([path, contents]) => ({ path, contents })),
  { path: 'dist/kubernetes-schemas.json', contents: readFileSync('src/manifests/schema/kubernetes-schemas.json') },
  { path: 'dist/THIRD-PARTY-NOTICES.txt', contents: thirdPartyNotices(packages) },
  { path: 'dist/audit/package-lock.json', contents: lockFile(packages) },
  { path: 'dist/audit/sbom.cdx.json', contents: billOfMaterials(packages) },
];

mkdirSync('dist/audit', { recursive: true });
for (const file of [...outputFiles, ...otherFiles]) {
  // Renamed into place, so that a running test never starts a half-written file.
  const partial = `${file.path}.${process.pid}`;
  writeFileSync(partial, file.contents, { mode: file.path.endsWith('.js') ? 0o755 : 0o644 });
  renameSync(partial, file.path);
}
