import type { Plan } from '../../../src/setup/plan.ts';
import { outcomeLines } from '../../../src/setup/preview.ts';
import type { Plugin } from '../plugin.ts';
import { planSidebar, planSidebarRemoval } from './install.ts';
import { review, tell } from './review.ts';

export { doctorPane } from './doctor-pane.ts';
export { quickStartPane } from './quick-start/pane.ts';

async function reviewAndTell(title: string, plan: Plan): Promise<void> {
  const outcome = await review(title, plan);
  if (outcome.applied || plan.steps.length === 0) await tell(title, outcomeLines(outcome));
}

export async function installSidebarPane(plugin: Plugin): Promise<void> {
  await reviewAndTell('Sidebar badges', await planSidebar(plugin));
}

export function removeSidebarPane(plugin: Plugin): Promise<void> {
  return reviewAndTell('Sidebar badges', planSidebarRemoval(plugin));
}
