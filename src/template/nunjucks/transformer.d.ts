declare module 'nunjucks/src/transformer.js' {
  export function transform<Node>(root: Node, asyncFilters: string[]): Node;
}
