import { defineSite, markLegacy } from "./site.ts";

/** The lookup key of every host that matches `WIKIMEDIA_HOST_PATTERN`. */
export const WIKIMEDIA_HOST = "wikipedia.org";
/** Excludes `query.wikidata.org`, which runs federated SPARQL queries. */
export const WIKIMEDIA_HOST_PATTERN =
  /^(?!query)(?:[a-z-]+\.)?(?:m\.)?(?:wikipedia|wiktionary|wikivoyage|wikidata)\.org$/;

export const WIKIMEDIA_SITE = markLegacy(
  defineSite(
    WIKIMEDIA_HOST,
    /^\/(?:wiki\/.*|w\/api\.php|w\/rest\.php\/v1\/search\/(?:page|title)|api\/rest_v1\/page\/.*)?$/,
    "action format formatversion utf8 origin maxlag continue redirects? converttitles indexpageids uselang useskin variant",
    "titles? pageids? revids oldid page section prop list meta generator search q limit namespace profile disabletoc",
    "ids sites props languages? languagefallback sitefilter type entity property printable",
    // The parameters of the read-only query modules, by module prefix.
    "g?(?:sr|ps|gs|cm|rn|bl|pl|cl)[a-z]+ (?:ex|rv|pi|pp|ll|ii|im|co|el)[a-z]+ inprop g?ap(?:from|to|prefix|namespace|limit|continue)",
  ),
);

/** The language editions whose namespace names are in `RESERVED_PREFIXES`. */
const KNOWN_EDITION_PATTERN = /^(?:en|simple|de|fr|es|pt|it|nl|ru|ja|zh|ko)\./;
/** Special, user and draft namespaces with their aliases, and interwiki prefixes that lead to user-hosted code. */
const RESERVED_PREFIXES: ReadonlySet<string> = new Set(
  [
    "special user draft media file image template module mediawiki wikipedia wp project help portal category",
    "spezial benutzer benutzerin bd spécial utilisateur utilisatrice especial usuario usuaria usuário usuária",
    "usuário(a) utilizador utilizadora utilizador(a) speciale utente speciaal gebruiker u ut",
    "служебная участник участница у оу 特別 特殊 利用者 用户 用戶 使用者 특수 특수기능 특 사용자 사",
    "toolforge toollabs tools wmflabs phab gerrit google doi",
  ].flatMap((names) => names.split(" ")),
);
const TALK_NAMESPACE_PATTERN = /talk|dis[ck]us|overleg|обсуждение|会話|ノート|讨论|討論|对话|對話|토론/;

/** Whether `url` selects a page through its query, as in `/wiki/A?title=User:Eve`. Only the APIs take these keys. */
export function hasTitleOverride(url: URL): boolean {
  return !url.pathname.startsWith("/w/") && ["title", "search"].some((key) => url.searchParams.has(key));
}

/**
 * Whether `path` names no page outside the article namespace. MediaWiki reads `User:_Eve` as `User:Eve`, so a title
 * such as `Dune:_Part_Two` passes only in an edition whose namespace names are known.
 */
export function isArticlePath(host: string, path: string): boolean {
  const title = path.replace(/^\/(?:wiki|api\/rest_v1\/page\/[^/]*)\//, "");
  // MediaWiki decodes character references in titles, including `&#58;` for a colon.
  if (/&#|&\w+;/.test(title)) return false;
  if (!title.includes(":")) return true;
  const prefix = /^([^:]+):[_ ][^:]*$/
    .exec(title)?.[1]
    ?.replace(/[_\s\p{Cf}]/gu, "")
    .toLowerCase();
  if (!prefix || !KNOWN_EDITION_PATTERN.test(host)) return false;
  return !RESERVED_PREFIXES.has(prefix) && !TALK_NAMESPACE_PATTERN.test(prefix);
}
