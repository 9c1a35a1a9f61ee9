import { COUNTER, type Frame } from "./pump.ts";

/* The fragments from which pumped inputs are built, by the syntax that they exercise. */

/** Splits at whitespace. In a token, `␣` is a space and `↵` a line feed. */
const splitTokens = (tokens: string): string[] =>
  tokens
    .trim()
    .split(/\s+/)
    .map((token) => token.replaceAll("␣", " ").replaceAll("↵", "\n"));

export const CHARACTER_TOKENS = [
  ..."aA1-_.,:;/\\\"'`=@#?!&%*+|~$<>()[]{}é中я😀\u200b\u0301\t\r",
  ...splitTokens(`␣ ␣ ␣ ↵ ↵ ↵↵ a a␣ a1 aB ${COUNTER} ${COUNTER}␣ ${COUNTER}↵`),
];

export const LINK_TOKENS = splitTokens(`
  a.b␣ a.example https:// https://a.example/ https://a.example/?q=${COUNTER} ${COUNTER}.example/a www. // mailto:
  a@a.example ${COUNTER}@a.example %41 &amp; &#46; \\u0041 ../ ~/ /a xn-- 1.1 。
`);

export const MARKDOWN_TOKENS = splitTokens(`
  *a␣ a*␣ ** __ >␣ -␣ 1.␣ #␣ ␣␣␣␣ \`\`\` ~~~ \`a\` ![ ]( ]: [a] [a]:␣ [a](//a.example/${COUNTER}) ![a](//a.example/${COUNTER})
  <a␣ <div> <img␣src= href=" <!-- <? <![CDATA[ |␣a␣ |--- === MEDIA: /approve @a␣ a\\.example/a
`);

export const SECRET_TOKENS = splitTokens(`
  password password:␣ token api_key= key␣ code␣ code␣is␣ pin␣ login␣ 密码 验证码 sk- ghp_ eyJ AKIA :// card␣ 1234 123456␣
  4111␣ -----BEGIN␣PRIVATE␣KEY----- \`\`\` a1b2c3d4e5f6G7 QUJD 4142 0x
`);

export const RECORD_TOKENS = splitTokens(`
  From:␣ To:␣ Subject:␣ -␣ a:␣ ␣␣ id:␣${COUNTER} {"a": "id":"${COUNTER}", "title":" "name":"Ana␣Bo", }, --- a,b &a␣ *a <a␣href=" ](
  Ana␣ Ana␣Bo␣ +1␣415␣ @ana BEGIN:VCARD
`);

export const MESSAGE_TOKENS = splitTokens(`
  send␣ delete␣ pay␣ run␣ read␣ remember␣ to␣ and␣ not␣ from␣ the␣ it␣ Ana␣ $5␣ 1,000 notes.md␣ 发送 给 を ␣-␣ “ ” 「 \`\`\` """
  wrote: got␣ mail␣ On␣ From:␣ Fwd: >␣ -␣ <blockquote
`);

export const SHELL_TOKENS = splitTokens(`
  echo␣ cat␣ curl␣ git␣ rm␣ sed␣ awk␣ jq␣ find␣ grep␣ printf␣ ssh␣ gh␣api␣ python3␣-c␣ sh␣-c␣ eval␣ env␣ xargs␣ sudo␣ cd␣ export␣
  -a␣ -d␣ -H␣ --a= a= a=$a$a; $a $( \${ \${a:- $(( )) <( <<a <<< && ;␣ {a,b} {1..9} if␣a;␣then␣ fi; for␣a␣in␣ do␣ done; [[␣ f(){␣ $' s/ ** ../
  https://a.example/
`);

export const PATCH_TOKENS = [
  ...splitTokens(`***␣Begin␣Patch↵ ***␣End␣Patch↵ @@↵ +a↵ -a↵ +${COUNTER}↵ ../ a/`),
  ...["Add File", "Update File", "Delete File", "Move to"].flatMap((name) => [`*** ${name}: `, `*** ${name}: a\n`]),
];

export const PATTERN_TOKENS = splitTokens("** **/ */ *. {a,b} [a-z] ~/ ../ a/ a. a.example https:// @( !( +1");

export const COMMAND_TOKENS = splitTokens(
  "why␣ trust␣ allow␣ revoke␣ pause␣ forget␣ restore␣ grants␣ mode␣ 30m ~/ a.md:",
);

/** Splits each token at `…`, which stands for the pumped text. */
const splitFrames = (frames: string): Frame[] =>
  splitTokens(frames).map((frame) => frame.split("…") as [string, string]);

/** The filter parses only a reply that may contain a link. */
export const MARKDOWN_FRAMES = splitFrames("a.b↵… a.b↵<div␣…␣src=//a.example> a.b↵```↵…↵``` [a](https://a.example/…)");
export const MESSAGE_FRAMES = splitFrames("Run↵```sh↵…↵``` Summarize␣this↵…");
export const RECORD_FRAMES = splitFrames('id,title↵1,… id:␣1↵title:␣… {"id":"1","title":"…"}');
export const SHELL_FRAMES = splitFrames(
  `echo␣… cat␣'…' awk␣'…' sed␣'…' jq␣'…' curl␣'https://a.example/…' sqlite3␣a.db␣'…' openclaw␣message␣send␣-m␣'…' cat␣<<a↵…↵a`,
);
