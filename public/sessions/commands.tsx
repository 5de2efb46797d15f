import type { VNode } from 'preact';
import type { RunDetail } from '#server/model/api/runs.ts';
import { useRemembered } from '../lib/tab-memory.ts';
import { ShellCommand } from '../ui/copy.tsx';

function Handoff({ run: { handoffs, agent } }: { run: RunDetail }): VNode | null {
  const [wanted, setWanted] = useRemembered<string>('hand off to', '');
  const handoff = handoffs.find((each) => (wanted ? each.agent === wanted : each.agent !== agent)) ?? handoffs[0];
  if (!handoff) return null;
  return (
    <ShellCommand
      label="Hand off"
      command={handoff.command}
      does="Starts another agent on the task, with a brief of all this."
    >
      <select
        aria-label="Hand off to"
        value={handoff.agent}
        onChange={({ currentTarget }) => setWanted(currentTarget.value)}
      >
        {handoffs.map((each) => (
          <option key={each.agent}>{each.agent}</option>
        ))}
      </select>
    </ShellCommand>
  );
}

/** The ways to carry on from a run. */
export function RunCommands({ run }: { run: RunDetail }): VNode {
  return (
    <div class="commands">
      {run.take && (
        <ShellCommand
          label="Take"
          command={run.take}
          does="Brings this fork's work into your folder, after showing it."
        />
      )}
      {run.resume && <ShellCommand label="Resume" command={run.resume} />}
      {run.sessions.map(
        ({ id, resume }, at) =>
          id !== run.sessionId && resume && <ShellCommand key={id} label={`Session ${at + 1}`} command={resume} />,
      )}
      <Handoff run={run} />
    </div>
  );
}
