// What transformers call their inputs. Stored scenes depend on these, so a change needs a new version of them.

/** Exporters add a counter, as in `input_ids:0` and `input_ids.1`. The first group is a prefix, such as `decoder_`. */
const named = (words: string) => new RegExp(`^%?(.*?[._/])??(?:${words})(?:[:._]?\\d+)*$`, "i");

export const TOKEN_IDS = named("input_?ids|input_word_ids|(?:input_)?token_ids|(?:input_)?tokens");
export const MASK = named("attention_?masks?|attn_mask|input_?masks?|(?<![._/])masks?");
export const TOKEN_TYPES = named("(?:token_?|input_)?type_?ids|token_types?|segment_?ids|segments");
export const POSITIONS = named("position_?ids|pos_ids|positions|cache_position|input_pos");
export const ENCODED = /^encoder_(hidden_states|outputs)$/;
export const CACHE = /^past(_key_values?|_keys?|_values?|_kv)?([._]\w+)*$/;
/** The part of a cache that holds the encoder's tokens, and not earlier ones of the decoder. */
export const CROSS = /encoder|cross/;
/** A decoder that serves for the first step and for the later ones is told which it is. */
export const CACHE_SWITCH = "use_cache_branch";

export const isTokenIds = (name: string): boolean => TOKEN_IDS.test(name);

export function prefixOf(name: string, pattern: RegExp): string | undefined {
  const match = pattern.exec(name);
  return match ? (match[1] ?? "") : undefined;
}
