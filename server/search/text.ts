import type { SearchHit } from '#server/model/ledger.ts';
import type { Turn } from '#server/model/turn.ts';
import { inputText, replyText } from '#server/recording/digest.ts';
import { readInput, readReply } from '#server/store/content.ts';
import type { Store } from '#server/store/store.ts';

/** Empty where retention left nothing. */
export function searchableText(store: Store, turn: Turn, half: SearchHit['half']): string {
  return half === 'input' ? inputText(readInput(store, turn)) : replyText(readReply(store, turn));
}
