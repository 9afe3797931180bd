export * from '../dry-run/rights.ts';
