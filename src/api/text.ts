/**
 * Writes control characters, other than tabs and line feeds, as escapes, so that a tenant's text cannot steer a
 * terminal. JSON and quoted YAML still mean the same.
 */
export function escapeControls(text: string): string {
  return text.replace(/[^\P{Cc}\t\n]/gu, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
