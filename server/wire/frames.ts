// A WebSocket answer is kept as server-sent events, so that one reader serves both transports.
// The proxy's main thread loads this file, so it imports nothing.

const CLOSING_TYPES = ['response.completed', 'response.incomplete', 'response.failed', 'error'];
const MENTIONS_CLOSING_TYPE = /"type"\s*:\s*"(?:response\.(?:completed|incomplete|failed)|error)"/;

export function frameToEvent(frame: string): string {
  return `data: ${frame.replaceAll('\n', '\ndata: ')}\n\n`;
}

/** The inverse of `frameToEvent`. It takes any other stream with LF line ends too, and keeps only its data. */
export function eventsToFrames(text: string): string[] {
  return text
    .split('\n\n')
    .map((event) => event.split('\n').filter((line) => line.startsWith('data:')))
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map((line) => line.replace(/^data: ?/, '')).join('\n'));
}

export function endsResponse(frame: string): boolean {
  if (!MENTIONS_CLOSING_TYPE.test(frame)) return false;
  // The match may be a nested object's type.
  try {
    return CLOSING_TYPES.includes(JSON.parse(frame).type);
  } catch {
    return false;
  }
}
