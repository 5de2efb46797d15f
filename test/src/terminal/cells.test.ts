import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { widthOf } from '#src/terminal/cells.ts';

test('the characters that are measured without the library are as wide as it says', () => {
  const characters = Array.from({ length: 0x2800 }, (_, code) => String.fromCharCode(code));

  expect(characters.filter((each) => widthOf(`a${each}`) !== stringWidth(`a${each}`))).toEqual([]);
});
