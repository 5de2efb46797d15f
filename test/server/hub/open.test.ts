import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { stopHub } from '#server/hub/client.ts';
import { scratchUser } from '#test/support/cli.ts';
import { onMac } from '#test/support/mac/user.ts';
import { configure } from '#test/support/snapshots.ts';

/** Puts both openers on the user's PATH. Each notes its name and its arguments, and then runs `rest`. */
function withOpeners(user) {
  const [folder, log] = [join(user.root, 'openers'), join(user.root, 'opened')];
  mkdirSync(folder);
  user.env.PATH = `${folder}:${user.env.PATH}`;
  mkdirSync(user.home.configDir, { recursive: true });
  configure(user.home, '[dashboard]\nport = 0');
  onTestFinished(() => stopHub(user.home));
  return async (rest = '') => {
    writeFileSync(log, '');
    for (const name of ['open', 'xdg-open']) {
      writeFileSync(join(folder, name), `#!/bin/sh\necho ${name} $$ "$@" >> '${log}'\n${rest}\n`, { mode: 0o755 });
    }
    const result = await user.json(['open']);
    await vi.waitFor(() => expect(readFileSync(log, 'utf8')).toMatch(/\n$/), 20_000);
    const [name, pid, ...args] = readFileSync(log, 'utf8').trim().split(/\s/);
    return { ...result, name, pid: Number(pid), args };
  };
}

const signsIn = async (link) => (await fetch(link, { redirect: 'manual' })).headers.has('set-cookie');

test.runIf(process.platform === 'linux')(
  'xdg-open gets a link that signs in once; one that fails is told of, and one that stays is not waited for',
  async () => {
    const open = withOpeners(scratchUser());

    const { name, args, opened, url } = await open();
    expect([name, args.length, opened]).toEqual(['xdg-open', 1, true]);
    expect([await signsIn(args[0]), await signsIn(args[0]), await signsIn(url)]).toEqual([true, false, true]);

    // Its code for "a required tool could not be found".
    expect(await open('exit 3')).toMatchObject({ opened: false });

    const browser = await open('exec sleep 600');
    expect([browser.opened, process.kill(browser.pid)]).toEqual([true, true]);
  },
);

test('on a Mac, `open` gets the link', async () => {
  const { name, args, opened } = await withOpeners(onMac(scratchUser()))();
  expect([name, opened, await signsIn(args[0])]).toEqual(['open', true, true]);
});
