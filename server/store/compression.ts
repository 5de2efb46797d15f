import { deflateRawSync, inflateRawSync } from 'node:zlib';

/** Pieces are small, so deflate is primed with what they have in common. Part of the stored format: never change it. */
const DICTIONARY = Buffer.from(
  [
    'data: {"id":"chatcmpl-","created":,"model":"","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":"","tool_calls":[{"index":0,"function":{"arguments":""}}]},"finish_reason":null}]}\n\ndata: [DONE]\n\n',
    'event: response.output_item.added\ndata: {"type":"response.output_item.done","output_index":0,"item":{"id":"","type":"message","role":"assistant","status":"completed","content":[{"type":"output_text","text":"","annotations":[],"logprobs":[]}]},"sequence_number":',
    'event: response.output_text.delta\ndata: {"type":"response.output_text.delta","item_id":"msg_","output_index":0,"content_index":0,"delta":"',
    '{"type":"response.completed","response":{"id":"resp_","object":"response","created_at":,"status":"in_progress","output":[],"usage":{"input_tokens":,"input_tokens_details":{"cached_tokens":},"output_tokens":,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":',
    '{"type":"function_call_output","call_id":"call_","output":[{"type":"input_text","text":"{"type":"custom_tool_call","name":"exec","arguments":"{"type":"reasoning","summary":[],"encrypted_content":"',
    '{"input":[{"role":"user","blocks":[{"type":"tool-result","callId":"toolu_01","content":[{"type":"text","text":""}],"isError":false}]}],"reply":[{"type":"thinking","text":""},{"type":"tool-call","id":"toolu_01","name":"',
    'export async function import { } from const = await return throw new Error(" if (! for (const of ',
    '{"status":200,"headers":[["content-type","text/event-stream; charset=utf-8"],["cache-control","no-cache"],["request-id","req_01"],["Date"," GMT"],["anthropic-ratelimit-unified-5h-utilization","',
    'event: message_start\ndata: {"type":"message_start","message":{"id":"msg_01","type":"message","role":"assistant","model":"claude-sonnet-opus-","content":[],"stop_reason":null,"stop_sequence":null,"usage":{"input_tokens":,"cache_creation_input_tokens":,"cache_read_input_tokens":,"cache_creation":{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":0},"output_tokens":1,"service_tier":"standard"}}}\n\nevent: ping\ndata: {"type":"ping"}\n\n',
    'event: content_block_start\ndata: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}\n\n',
    'event: content_block_delta\ndata: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"signature_delta","signature":"',
    '"}}\n\nevent: content_block_delta\ndata: {"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"',
    '"}}\n\nevent: content_block_stop\ndata: {"type":"content_block_stop","index":0}\n\nevent: content_block_start\ndata: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"toolu_01","name":"","input":{}}}\n\n',
    'event: content_block_delta\ndata: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\\"file_path\\":\\"/',
    '"}}\n\nevent: content_block_stop\ndata: {"type":"content_block_stop","index":1}\n\nevent: message_delta\ndata: {"type":"message_delta","delta":{"stop_reason":"tool_use","stop_sequence":null},"usage":{"input_tokens":,"output_tokens":}}\n\nevent: message_stop\ndata: {"type":"message_stop"}\n\n',
    '{"role":"assistant","content":[{"type":"text","text":""},{"type":"tool_use","id":"toolu_01","name":"Bash","input":{"command":"","description":"Read","input":{"file_path":"/","old_string":"","new_string":"',
    '{"role":"user","content":[{"tool_use_id":"toolu_01","type":"tool_result","content":"","is_error":false}]}',
  ].join(''),
);

/** Each result keeps its whole chunk alive, and most pieces fit in this. */
const CHUNK_BYTES = 2048;

export function compress(bytes: Uint8Array): Buffer {
  return deflateRawSync(bytes, { dictionary: DICTIONARY, chunkSize: CHUNK_BYTES });
}

export function decompress(data: Uint8Array): Buffer {
  return inflateRawSync(data, { dictionary: DICTIONARY });
}
