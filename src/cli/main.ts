#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { version } from '../../package.json';
import { InputError } from '../api/errors.ts';

const USAGE_ERROR = 2;

const program = new Command('nco')
  .description('Keeps templated objects in place for selected Namespaces, Groups and Users.')
  .version(version)
  .exitOverride();

// Each command's code is imported when it runs, so that the operator does not pay for the others.

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof InputError) process.stderr.write(`nco: ${error.message}\n`);
  else if (!(error instanceof CommanderError)) throw error;
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : USAGE_ERROR;
}
