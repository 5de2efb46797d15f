// `herdlens demo`, with the badges that Herdr's sidebar would show.
import { demoCommand } from '#src/cli/commands/setup/demo.ts';
import { renderBadge } from '../badge.ts';
import { LAYOUTS } from '../layouts.ts';
import { PALETTES } from '../palette.ts';

export const command = demoCommand((agent, sidebarWidth, now) => {
  const badge = renderBadge(agent, sidebarWidth, now);
  return LAYOUTS.full.badge.map((row) => {
    const [name, tone] = Object.entries(row).find(([token]) => token in badge) ?? ['', 'plain'];
    return { text: badge[name] ?? '', fg: PALETTES.dark[tone] };
  });
});
