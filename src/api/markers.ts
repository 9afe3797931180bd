import { API_GROUP } from './kinds.ts';

// A stored format: see docs/reference/markers.md before changing anything here.

export const MARKER_PREFIX = `nco.${API_GROUP}/`;
/** Always "true". The watches on managed kinds filter by it. */
export const MANAGED_LABEL = `${MARKER_PREFIX}managed`;
export const RECORD_ANNOTATION = `${MARKER_PREFIX}record`;
/** Always "true", on an object that is no longer rendered and stays because it holds data. */
export const RETAINED_LABEL = `${MARKER_PREFIX}retained`;
/** All that a released Orphan keeps of its markers. */
export const ORPHANED_ANNOTATION = `${MARKER_PREFIX}orphaned`;
/** `name`, `namespace` or `namespace,name`: which of them hold a Secret's value, and so are never shown. */
export const MASKED_ANNOTATION = `${MARKER_PREFIX}masked`;
/** Followed by a digest of the config's key. The label is "true", and the annotation is the patch's record. */
export const PATCH_MARKER_PREFIX = `${MARKER_PREFIX}patch-`;
/** On every object that any config patches, so that one watch serves them all. */
export const PATCHED_LABEL = `${MARKER_PREFIX}patched`;
/** On a protected object: the id of the config whose policy covers it, and the name of what that policy holds. */
export const PROTECTED_BY_LABEL = `${MARKER_PREFIX}protected-by`;
export const PROTECTION_LABEL = `${MARKER_PREFIX}protection`;
/** The UID of a protected object whose annotations leave no room for the record that would name it. */
export const PROTECTED_UID_LABEL = `${MARKER_PREFIX}protected-uid`;
export const PROTECTION_LABELS: readonly string[] = [PROTECTED_BY_LABEL, PROTECTION_LABEL, PROTECTED_UID_LABEL];
/** Followed by a config's id. On a Namespace that the config's gate lets Pods into, with its UID as the value. */
export const OPEN_LABEL_PREFIX = `${MARKER_PREFIX}open-`;
/** On an admission policy and its binding. The label is "true", and the annotation is the config's key. */
export const POLICY_LABEL = `${MARKER_PREFIX}admission`;
export const POLICY_CONFIG_ANNOTATION = `${MARKER_PREFIX}config`;

/** Writes configs, and objects that the operator made. */
export const FIELD_MANAGER = 'nco';
/** Writes objects that were there before. Kept apart so that editing the markers cannot make one deletable. */
export const ADOPTING_FIELD_MANAGER = 'nco-adopted';
/** Writes the label that opens a gate. Kept apart so that a Namespace does not pass for one that the operator made. */
export const GATE_FIELD_MANAGER = 'nco-gate';
/** Followed by the config's key. */
export const PATCH_MANAGER_PREFIX = 'nco-patch:';
export const UPSTREAM_FIELD_MANAGER = 'manager';
