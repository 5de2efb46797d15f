export const CORE = `
CREATE TABLE runs (
  id TEXT PRIMARY KEY, kind TEXT NOT NULL, agent TEXT NOT NULL, project TEXT NOT NULL, cwd TEXT NOT NULL,
  account TEXT NOT NULL, started_at INTEGER NOT NULL, ended_at INTEGER, last_active_at INTEGER NOT NULL,
  exit_code INTEGER, pid INTEGER, login TEXT, session_id TEXT, title TEXT,
  gaps INTEGER NOT NULL DEFAULT 0, revision INTEGER NOT NULL DEFAULT 0,
  parent_id TEXT, parent_seq INTEGER, parent_model TEXT,
  pane TEXT, args TEXT NOT NULL, env TEXT NOT NULL -- JSON
);
CREATE INDEX runs_by_start ON runs (started_at);
CREATE INDEX runs_by_project ON runs (project, started_at);
CREATE INDEX runs_by_parent ON runs (parent_id) WHERE parent_id IS NOT NULL;
CREATE INDEX runs_by_revision ON runs (revision);
CREATE INDEX runs_live ON runs (started_at) WHERE ended_at IS NULL AND kind NOT IN ('transcript', 'trace');

-- run_id is the newest run that added to the session.
CREATE TABLE sessions (
  id TEXT PRIMARY KEY, run_id TEXT NOT NULL, first_at INTEGER NOT NULL, last_at INTEGER NOT NULL
) WITHOUT ROWID;

-- The hash is a keyed digest of the original bytes, and only a look-up key: scrub rewrites data in place.
CREATE TABLE pieces (id INTEGER PRIMARY KEY AUTOINCREMENT, hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
-- One row for each piece that redaction changed. sealed is the encrypted original, or NULL if it was not kept.
CREATE TABLE vault (piece_id INTEGER PRIMARY KEY, sealed BLOB);
-- A request's history is a chain of links, newest first, ending at parent 0.
CREATE TABLE links (
  id INTEGER PRIMARY KEY, parent_id INTEGER NOT NULL, piece_id INTEGER NOT NULL, UNIQUE (parent_id, piece_id)
);

CREATE TABLE turns (
  id INTEGER PRIMARY KEY AUTOINCREMENT, run_id TEXT NOT NULL, key TEXT NOT NULL, seq INTEGER NOT NULL, session_id TEXT,
  lane TEXT NOT NULL, lane_id TEXT, lane_label TEXT,
  source TEXT NOT NULL, dialect TEXT, transport TEXT, replayed INTEGER NOT NULL, model TEXT, response_id TEXT,
  started_at INTEGER NOT NULL, last_byte_at INTEGER, ended_at INTEGER,
  outcome TEXT NOT NULL DEFAULT 'open', status INTEGER, stop_reason TEXT, error TEXT,
  -- All NULL when no usage was reported. Money is in billionths of a dollar, so that sums never drift.
  input INTEGER, output INTEGER, reasoning INTEGER, cache_read INTEGER, cache_write_5m INTEGER, cache_write_1h INTEGER,
  nano_usd INTEGER, estimated INTEGER NOT NULL DEFAULT 0,
  context_tokens INTEGER, window_tokens INTEGER, window_source TEXT,
  message_count INTEGER, system_hash TEXT, tools_hash TEXT,
  phases TEXT, billing TEXT, request_marks TEXT, -- JSON
  request_tail INTEGER, -- a link
  request_head INTEGER, request_frame INTEGER, request_system INTEGER, request_tools INTEGER, -- pieces
  response_head INTEGER, response_body INTEGER, exchange INTEGER, -- pieces
  UNIQUE (run_id, key)
);
CREATE INDEX turns_by_run ON turns (run_id, lane, seq);
CREATE INDEX turns_by_session ON turns (session_id, started_at);
CREATE INDEX turns_by_response ON turns (response_id);
CREATE INDEX turns_open ON turns (run_id) WHERE outcome = 'open';
CREATE INDEX turns_by_start ON turns (started_at);

CREATE TABLE tool_calls (
  run_id TEXT NOT NULL, seq INTEGER NOT NULL, turn_id INTEGER NOT NULL, at INTEGER NOT NULL, call_id TEXT NOT NULL,
  name TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, digest TEXT NOT NULL,
  paths TEXT, others TEXT, -- JSON
  result_seq INTEGER, result_turn_id INTEGER, result_at INTEGER, result_status TEXT, result_exit_code INTEGER,
  result_summary TEXT, result_digest TEXT, result_bytes INTEGER,
  PRIMARY KEY (run_id, seq)
) WITHOUT ROWID;
CREATE INDEX tool_calls_waiting ON tool_calls (run_id, call_id) WHERE result_seq IS NULL;

-- data is JSON: the event's own fields, or for tool.result the seq of its call. payload is a piece.
CREATE TABLE events (
  run_id TEXT NOT NULL, seq INTEGER NOT NULL, at INTEGER NOT NULL, kind TEXT NOT NULL,
  turn_id INTEGER, data TEXT, payload INTEGER,
  PRIMARY KEY (run_id, seq)
) WITHOUT ROWID;

CREATE TABLE redactions (
  run_id TEXT NOT NULL, rule TEXT NOT NULL, count INTEGER NOT NULL, PRIMARY KEY (run_id, rule)
) WITHOUT ROWID;

-- reading is JSON.
CREATE TABLE quota_readings (
  agent TEXT NOT NULL, account TEXT NOT NULL, at INTEGER NOT NULL, reading TEXT NOT NULL, PRIMARY KEY (agent, account, at)
) WITHOUT ROWID;

-- What the user removed, which no writer may bring back.
CREATE TABLE tombstones (kind TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (kind, value)) WITHOUT ROWID;

-- Small JSON values: cursors, snoozes, each server's panes.
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
`;
