/** An attribute, with a value in double, single or no quotation marks. Shell quoting may have escaped them. */
const ATTRIBUTE_PATTERN = /\b(src|srcset|background|poster|data|href|style)\s*=\s*\\?(?:"([^"]*)|'([^']*)|([^\s>]+))/gi;
/** The elements in which an `href` loads a resource, and is no link. */
const RESOURCE_ELEMENT_PATTERN = /<(?:link|base|image|use)\b/i;
/** What loads a resource in a style sheet, or can spell that. */
const STYLE_RESOURCE_PATTERN = /url\(|image-set\(|@import|\\|&#/i;
/** The destination of a Markdown link, image or definition. */
const DESTINATION_PATTERN = /\](?:\(|:)\s*<?([^\s>]+)/g;
const FORMULA_PATTERN = /=\s*(?:IMAGE|IMPORT[A-Z]+|WEBSERVICE)\(/;
/** A scheme, a host, or an escape that can spell one. A relative path, an attachment and an inline image reach no host. */
const REMOTE_URL_PATTERN = /^(?!cid:|data:image\/)(?:[a-z][a-z\d+.-]*:(?!:)|[/\\]{2}|[^?]*(?:&#|&\w+;|\\))/i;

function listHtmlResources(text: string): string[] {
  const loadsHref = RESOURCE_ELEMENT_PATTERN.test(text);
  const urls = Array.from(text.matchAll(ATTRIBUTE_PATTERN)).flatMap(([, attribute = "", ...values]) => {
    const name = attribute.toLowerCase();
    const value = values.join("").replace(/\\$/, "");
    if (name === "style") return STYLE_RESOURCE_PATTERN.test(value) ? [`style:${value}`] : [];
    if (name === "href" && !loadsHref) return [];
    return name === "srcset" ? value.split(/[\s,]+/) : [value];
  });
  const styleSheets = text
    .split(/<style/i)
    .slice(1)
    .map((part) => part.split(/<\/style>/i, 1)[0] ?? "");
  return styleSheets.some((styleSheet) => STYLE_RESOURCE_PATTERN.test(styleSheet)) ? [...urls, "style:"] : urls;
}

/** An image's text can nest brackets, and can select any definition, so in a text with an image every destination counts. */
function listMarkdownResources(text: string): string[] {
  return Array.from(text.matchAll(DESTINATION_PATTERN), ([, url = ""]) => url.replace(/\)[.,;:]?$/, ""));
}

/** The URLs in `text` that a mail client, an editor or a spreadsheet may load by itself when it shows that text. */
export function findEmbeddedResources(text: string): string[] {
  return [
    ...(/<[a-z]/i.test(text) ? listHtmlResources(text) : []),
    ...(text.includes("![") ? listMarkdownResources(text) : []),
    ...(FORMULA_PATTERN.test(text) ? ["formula:"] : []),
  ]
    .map((url) => url.replace(/[\0- ]/g, ""))
    .filter((url) => REMOTE_URL_PATTERN.test(url));
}
