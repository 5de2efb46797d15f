import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, vi } from 'vitest';
import { scratchDir } from './scratch.ts';

/** A real terminal on a tmux server of the test's own, with an interactive bash in it. */
export async function openShell({ cwd, env }) {
  const socket = join(scratchDir(), 'tmux');
  const tmux = (...args) =>
    execa('tmux', ['-S', socket, '-u', ...args], { env: { ...env, PS1: 'shell> ' }, extendEnv: false });
  await tmux('new-session', '-d', '-x', '120', '-y', '40', '-c', cwd, 'bash', '--norc', '-i');
  onTestFinished(async () => void (await tmux('kill-server').catch(() => {})));
  const screen = async () => (await tmux('capture-pane', '-p', '-J')).stdout;
  const sees = (text) =>
    vi.waitFor(async () => expect(await screen()).toMatch(text), { timeout: 45_000, interval: 150 });
  const press = (...keys) => tmux('send-keys', ...keys);

  /** A TUI takes an Enter that comes with the text for part of a paste. */
  async function type(text) {
    await press('-l', text);
    await sees(text.slice(-20));
    await new Promise((resolve) => setTimeout(resolve, 400));
    await press('Enter');
  }

  await sees('shell>');
  return { screen, sees, press, type };
}
