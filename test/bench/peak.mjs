// The peak memory of a Node process that has ended: give it REPORT_PEAK as environment, and read its stderr.
const ON_EXIT = "process.on('exit', () => console.error('peak KiB', process.resourceUsage().maxRSS))";

export const REPORT_PEAK = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(ON_EXIT)}` };

/** A thread reports too, when it ends. */
export const peakMibIn = (stderr) =>
  Math.max(...Array.from(stderr.matchAll(/peak KiB (\d+)/g), ([, kib]) => kib / 1024));
