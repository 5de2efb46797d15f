// Triggers keep the totals, so that no writer can forget them and no reader scans history.

/** Each total, and what one turn adds to it. `turn` stands for the trigger's NEW or OLD. */
const SUMS = {
  turns: '1',
  input: 'turn.input',
  output: 'turn.output',
  reasoning: 'turn.reasoning',
  cache_read: 'turn.cache_read',
  cache_write_5m: 'turn.cache_write_5m',
  cache_write_1h: 'turn.cache_write_1h',
  nano_usd: 'coalesce(turn.nano_usd, 0)',
  estimated_turns: 'turn.estimated',
  estimated_nano_usd: 'turn.estimated * coalesce(turn.nano_usd, 0)',
  unpriced_turns: '(turn.nano_usd IS NULL)',
};
const COUNTS = "turn.input IS NOT NULL AND NOT turn.replayed AND turn.lane != 'probe'";
const COLUMNS = Object.keys(SUMS).map((name) => `${name} INTEGER NOT NULL`);
const ACCUMULATE = Object.keys(SUMS).map((name) => `${name} = ${name} + excluded.${name}`);

function trigger(name: string, on: string, row: 'NEW' | 'OLD'): string {
  const amounts = Object.values(SUMS).map((amount) => (row === 'NEW' ? amount : `-${amount}`));
  // Somebody else's trace is not this user's spend.
  return `CREATE TRIGGER ${name} AFTER ${on} ON turns WHEN ${COUNTS} BEGIN
    INSERT INTO run_totals VALUES (turn.run_id, coalesce(turn.session_id, ''), ${amounts})
      ON CONFLICT DO UPDATE SET ${ACCUMULATE};
    INSERT INTO slot_totals
      SELECT turn.started_at - turn.started_at % 900000, project, agent, coalesce(turn.model, ''), ${amounts}
      FROM runs WHERE id = turn.run_id AND kind != 'trace'
      ON CONFLICT DO UPDATE SET ${ACCUMULATE};
  END;`.replaceAll('turn.', `${row}.`);
}

const RECOUNT = 'UPDATE OF input, output, nano_usd, estimated, model, run_id, session_id, lane, started_at';

export const TOTALS = `
CREATE TABLE run_totals (
  run_id TEXT NOT NULL, session_id TEXT NOT NULL, ${COLUMNS}, PRIMARY KEY (run_id, session_id)
) WITHOUT ROWID;
CREATE INDEX run_totals_by_session ON run_totals (session_id);
-- A slot is a quarter of an hour, since every time zone's midnight falls on one. Emptied rows stay, with turns = 0.
CREATE TABLE slot_totals (
  slot INTEGER NOT NULL, project TEXT NOT NULL, agent TEXT NOT NULL, model TEXT NOT NULL, ${COLUMNS},
  PRIMARY KEY (slot, project, agent, model)
) WITHOUT ROWID;
${trigger('count_new_turn', 'INSERT', 'NEW')}
${trigger('uncount_removed_turn', 'DELETE', 'OLD')}
${trigger('uncount_changed_turn', RECOUNT, 'OLD')}
${trigger('count_changed_turn', RECOUNT, 'NEW')}
`;
