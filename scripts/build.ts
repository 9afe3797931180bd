import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

// Bundling keeps only KubeConfig of @kubernetes/client-node; importing all of it costs 1 s and 70 MB.
const { outputFiles } = await build({
  entryPoints: { nco: 'src/cli/main.ts' },
  outdir: 'dist',
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.20',
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'linked',
  write: false,
  banner: { js: "import{createRequire as ncoRequire}from'node:module';const require=ncoRequire(import.meta.url);" },
});

mkdirSync('dist', { recursive: true });
for (const file of outputFiles) {
  // Renamed into place, so that a running test never starts a half-written file.
  const partial = `${file.path}.${process.pid}`;
  writeFileSync(partial, file.contents, { mode: 0o755 });
  renameSync(partial, file.path);
}
