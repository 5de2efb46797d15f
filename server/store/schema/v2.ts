export const PACKS = `
-- Pieces that are compressed together. The data of such a piece is no longer a blob, but the id of its pack.
-- A pack never changes and its id is never used again, so a reader may keep it.
CREATE TABLE packs (id INTEGER PRIMARY KEY AUTOINCREMENT, piece_count INTEGER NOT NULL, data BLOB NOT NULL);
`;
