import xterm from '@xterm/headless';

/** A real terminal emulator, with wrapping left on so that a line too wide shows. */
export function emulator(cols, rows) {
  const terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  const lines = () => Array.from({ length: terminal.rows }, (_, row) => terminal.buffer.active.getLine(row));
  return {
    terminal,
    write: (text) => new Promise((resolve) => terminal.write(text, resolve)),
    text: () => lines().map((line) => line.translateToString(true).trimEnd()),
    hasWrapped: () => terminal.buffer.active.baseY > 0 || lines().some((line) => line.isWrapped),
  };
}
