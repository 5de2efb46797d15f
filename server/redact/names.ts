// Secrets that are known by the name they go under, in the environment or in a URL.

const SECRET_VARIABLE = /(?:^|_)(?:(?:API)?KEY|TOKEN|SECRET|PASS|\w*PASSW(?:OR)?D|CREDENTIALS?|PAT)(?:_\d+)?$/i;
/** A path, a number or one plain word. Replacing `postgres` wherever it stands would shred a recording. */
const ORDINARY_VALUE = /^(?:[~.]{0,2}\/[\w.-]+\/.*|[\d.]{1,15}|[A-Za-z][a-z_-]{0,14})$/;
const SHORTEST_SECRET = 8;
const SECRET_PARAMETER = /key|token|secret|passw|credential|signature|^(?:sig|auth|authorization|code|pwd)$/i;

export function secretsInEnv(env: Readonly<Record<string, string | undefined>>): string[] {
  return Object.entries(env)
    .filter(([name]) => SECRET_VARIABLE.test(name))
    .map(([, value = '']) => value.trim())
    .filter((value) => value.length >= SHORTEST_SECRET && !ORDINARY_VALUE.test(value));
}

/** Takes a URL or a request's path. Drops its userinfo and blanks key-like values, changing nothing else. */
export function stripUrlSecrets(url: string): string {
  return url
    .replace(/^((?:[a-z][a-z\d+.-]*:)?\/\/)[^/?#]*@/i, '$1')
    .replace(/([?&#])([^=&#?]+)=[^&#]+/g, (pair, mark: string, name: string) =>
      SECRET_PARAMETER.test(name) ? `${mark}${name}=REDACTED` : pair,
    );
}
