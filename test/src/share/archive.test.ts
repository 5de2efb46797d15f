import fc from 'fast-check';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { packArchive, unpackArchive } from '#src/share/trace/archive.ts';

const ID = 'run_abcdef';
const zipOf = (name, bytes = Buffer.alloc(100_000)) => Buffer.from(zipSync({ [name]: bytes }));

/** Overwrites a field of the first entry in the list of files. */
function claiming(offset, value) {
  const zip = zipOf(`${ID}/a`);
  zip.writeUInt32LE(value, zip.indexOf('PK\x01\x02') + offset);
  return zip;
}

test.each([
  ['a parent folder', zipOf(`${ID}/../../x`), /not a path inside/],
  ['an absolute name', zipOf('/tmp/x'), /not a path inside/],
  ['a backslash', zipOf(`${ID}/a\\b`), /not a path inside/],
  ['another run', zipOf('run_000000/a'), /no part of/],
  ['a bomb that hides its size', claiming(24, 10), /larger than it claims/],
  ['a bomb that admits its size', claiming(24, 200 * 1024 ** 2), /would unpack to 200 MiB/],
  ['an oversized file', claiming(24, 3 * 1024 ** 3), /too large/],
  ['a wrong checksum', claiming(16, 1), /checksum/],
  ['a web page', Buffer.from('<html>'), /not a ZIP/],
])('%s is refused', (_name, zip, cause) => {
  expect(() => unpackArchive(zip, ID)).toThrow(cause);
});

test('an archive gives its files back, and with any byte damaged it gives them or a refusal', () => {
  const damage = fc.tuple(fc.uint8Array({ maxLength: 300 }), fc.nat(), fc.integer({ min: 1, max: 255 }));
  const holds = fc.property(damage, ([bytes, at, flip]) => {
    const zip = Buffer.from(packArchive(ID, new Map([['a/b', bytes]])));
    expect(unpackArchive(zip, ID)).toEqual(new Map([['a/b', Buffer.from(bytes)]]));
    zip[at % zip.length] ^= flip;
    let files = new Map();
    try {
      files = unpackArchive(zip, ID);
    } catch (error) {
      expect(error.name).toBe('HerdlensError');
    }
    for (const file of files.values()) expect(file).toEqual(Buffer.from(bytes));
  });
  fc.assert(holds, { seed: 8, numRuns: 300 });
});
