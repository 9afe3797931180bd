import type { KubeObject } from '../../api/object.ts';
import type { Config } from '../../api/spec.ts';
import type { Model } from '../../controller/model/model.ts';
import type { PlanSettings } from '../../controller/model/plan.ts';
import type { RecordingWriter } from '../dry-run/recording-writer.ts';
import type { Files } from './files.ts';
import type { Relevance } from './relevance.ts';

/** All the objects in some files, and the valid configs among them. */
export interface FileTree {
  readonly objects: readonly KubeObject[];
  readonly configs: readonly Config[];
}

export interface PreviewSettings extends PlanSettings {
  readonly onProgress: (text: string) => void;
}

/** A rehearsal that has come to rest. */
export interface Preview {
  readonly model: Model;
  readonly writer: RecordingWriter;
  readonly files: Files;
  /** The configs as they were before the change. */
  readonly before: readonly Config[];
  /** The configs that count as deleted. */
  readonly deleted: readonly Config[];
  readonly relevance: Relevance;
  /** About the preview as a whole. */
  readonly notes: readonly string[];
}
