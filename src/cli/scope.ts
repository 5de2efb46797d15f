// The flags that say which projects and which time a report covers. Each means the same in every command.
import { Option } from 'commander';

export function sinceOption(usually?: string): Option {
  const forms = 'only from this time on: 2026-03-14, 2026-03, today, 12h, 7d';
  return new Option('--since <when>', usually ? `${forms} (default: ${usually})` : forms);
}

export function untilOption(): Option {
  return new Option('--until <when>', 'only up to the end of this day or month, or up to this time');
}

export function timezoneOption(): Option {
  return new Option('--timezone <zone>', 'where days begin, such as UTC or Asia/Tokyo (default: your own)');
}

export function projectOption(): Option {
  return new Option('--project <name>', 'only this project: its name, or a folder in it such as .');
}

/** `usually` is what the command covers with neither `--all` nor `--project`. */
export function allOption(usually: 'this project' | 'every project'): Option {
  const remark = usually === 'every project' ? ' (the default)' : ', and not only the one that you are in';
  return new Option('--all', `every project${remark}`).conflicts('project');
}
