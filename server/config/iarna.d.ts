// The package's main entry also loads its stream parser and serializer, which start-up has no use for.
declare module '@iarna/toml/parse-string.js' {
  export default function parse(text: string): Record<string, unknown>;
}
