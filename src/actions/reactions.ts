/**
 * The source of a pattern for the reactions that WhatsApp, Signal, iMessage and Matrix interpret as a response to an
 * approval prompt, in any skin tone or by name.
 */
export const APPROVAL_REACTION_SOURCE =
  "(?:👍|👎|♾|✅|❌|.\\ufe0f?\\u20e3).*|:?(?:[+-]1|thumbs?[ _-]?(?:up|down)|(?:dis)?liked?|white_check_mark|infinity|x):?";
