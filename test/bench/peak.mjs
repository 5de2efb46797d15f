// The peak memory of a Node process that has ended: give it REPORT_PEAK as environment, and read its stderr.
const ON_EXIT = "process.on('exit', () => console.error('peak KiB', process.resourceUsage().maxRSS))";

export const REPORT_PEAK = { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(ON_EXIT)}` };

export const peakMibIn = (stderr) => Number(/peak KiB (\d+)/.exec(stderr)[1]) / 1024;
