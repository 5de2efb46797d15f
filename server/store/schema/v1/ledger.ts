export const LEDGER = `
-- Takes terms that are already split and folded, and keeps neither the text nor positions in it.
CREATE VIRTUAL TABLE search USING fts5(text, content = '', contentless_delete = 1, detail = none, tokenize = ascii);
-- The newest entries, until there are enough to be worth moving there.
CREATE TABLE search_queue (row INTEGER PRIMARY KEY, terms TEXT NOT NULL);

-- How far each transcript has been read. bookmark is JSON. revisit_at is set while its end may be unfinished.
CREATE TABLE transcripts (
  path TEXT PRIMARY KEY, size INTEGER NOT NULL, modified_at INTEGER NOT NULL, revisit_at INTEGER,
  fingerprint TEXT NOT NULL, bookmark TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE skipped_lines (
  path TEXT NOT NULL, line INTEGER NOT NULL, reason TEXT NOT NULL, PRIMARY KEY (path, line)
) WITHOUT ROWID;

-- All that transcripts have shown, by a hash of what identifies it. A mark outlives its turn, so that a turn which the
-- user removed is never imported again. turn_id is 0 for what became no turn.
CREATE TABLE marks (hash INTEGER PRIMARY KEY, turn_id INTEGER NOT NULL);
CREATE INDEX marks_by_turn ON marks (turn_id);
CREATE INDEX turns_by_prompt ON turns (session_id, source, context_tokens);
`;
