// The font and the rasterizer that draw cards as PNG and GIF, with their licences.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';

const [FONTS, RESVG] = ['node_modules/dejavu-fonts-ttf', 'node_modules/@resvg/resvg-wasm'];
const { version } = JSON.parse(readFileSync(`${RESVG}/package.json`, 'utf8'));

mkdirSync('dist/cards', { recursive: true });
copyFileSync(`${FONTS}/ttf/DejaVuSansMono.ttf`, 'dist/cards/regular.ttf');
copyFileSync(`${FONTS}/ttf/DejaVuSansMono-Bold.ttf`, 'dist/cards/bold.ttf');
copyFileSync(`${FONTS}/LICENSE`, 'dist/cards/LICENSE-DejaVu.txt');
copyFileSync(`${RESVG}/index_bg.wasm`, 'dist/cards/resvg.wasm');
copyFileSync('node_modules/gifenc/LICENSE.md', 'dist/cards/LICENSE-gifenc.txt');
// Its package has no licence file.
writeFileSync(
  'dist/cards/LICENSE-resvg.txt',
  `resvg.wasm and the code that loads it are @resvg/resvg-wasm ${version}, unmodified.
They are subject to the terms of the Mozilla Public License, v. 2.0: https://mozilla.org/MPL/2.0/
Their source is at https://github.com/yisibl/resvg-js
`,
);
