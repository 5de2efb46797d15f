import type { FlagTable } from '../carried-flags.ts';

export const flags: FlagTable = {
  carried: {
    nothing: '--auto --mdns --mini --no-replay --print-logs --pure --standalone',
    value: '--agent --hostname --log-level --mdns-domain -m --model --port --replay-limit --server',
    values: '--cors',
  },
  dropped: { nothing: '-c --continue --fork', value: '-s --session --prompt' },
};
