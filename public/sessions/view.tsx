import type { VNode } from 'preact';
import type { RunDetail } from '#server/model/api/runs.ts';
import { currentAddress } from '../lib/address.ts';
import { useResource } from '../lib/resource.ts';
import { Loaded } from '../ui/states.tsx';
import { Projects } from './projects.tsx';
import { Runs } from './runs.tsx';
import { Session } from './session.tsx';

export function SessionsView(): VNode {
  const { run } = currentAddress.use();
  const detail = useResource<RunDetail>(run ? `/runs/${encodeURIComponent(run)}` : null);
  return (
    <div class="columns">
      <Projects />
      <Runs />
      {run && <Loaded of={detail}>{(data) => <Session key={data.id} run={data} />}</Loaded>}
    </div>
  );
}
