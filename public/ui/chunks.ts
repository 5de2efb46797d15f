const CHUNK_CHARACTERS = 6000;

/** Pieces that join to the text. They end at line breaks where there are any, and never inside a character. */
export function chunksOf(text: string, size = CHUNK_CHARACTERS): string[] {
  const chunks: string[] = [];
  for (let start = 0; start < text.length; ) {
    const room = text.slice(start, start + size);
    const isCutPair = /[\ud800-\udbff]/.test(room.slice(-1));
    const length = start + size >= text.length ? size : room.lastIndexOf('\n') + 1 || size + Number(isCutPair);
    chunks.push(text.slice(start, start + length));
    start += length;
  }
  return chunks;
}
