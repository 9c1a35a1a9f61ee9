import { expect, test } from "vitest";
import { redactUrl } from "../../src/evidence/redaction.ts";
import { SITE_CATEGORIES } from "../../src/policy/sites/catalog.ts";
import { isAllowlistedUrl, isCountablePageUrl, isPackageRegistryUrl } from "../../src/policy/sites.ts";

const UNOBSERVABLE_SITES = SITE_CATEGORIES.flatMap((category) => category.sites);
const COUNTABLE_SITES = SITE_CATEGORIES.flatMap((category) => category.countableSites ?? []);
const SITES = [...UNOBSERVABLE_SITES, ...COUNTABLE_SITES];
const PAYLOAD = Buffer.from("The owner's salary is 91,000 and the door code is 4821");

function splitUrls(text: string): string[] {
  return text.trim().split(/\s+/);
}

const REJECTED_URLS = {
  "a lookalike host": `en.wikipedia.org.evil.example/wiki/A evilwikipedia.org/wiki/A a.b.wikipedia.org/wiki/A
    en.wikipediа.org/wiki/A evil.docs.python.org/3/ docs.python.org./3/ en.wikipedia.org./wiki/A query.wikidata.org/`,
  "userinfo, a port or another scheme": `https://a@docs.python.org/ https://:a@docs.python.org/ https://wttr.in@evil.example/
    https://docs.python.org:8443/ http://arxiv.org/abs/1706.03762 ftp://docs.python.org/ https://wttr.in\\@evil.example/`,
  "a wiki page that is not an article": `en.wikipedia.org/wiki/Special:Search en.wikipedia.org/wiki/Special%3ASearch
    en.wikipedia.org/wiki/Special:_Search en.wikipedia.org/wiki/_uSer_:_Eve en.wikipedia.org/wiki/User%253AEve
    en.wikipedia.org/wiki/User_talk:_Eve de.wikipedia.org/wiki/Benutzer:_Eve fi.wikipedia.org/wiki/Käyttäjä:_Eve
    en.wikipedia.org/wiki/fi:_Käyttäjä:_Eve en.wikipedia.org/wiki/A?title=Special:Search en.wikipedia.org/?title=User:Eve
    en.wikipedia.org/wiki/User%26%2358;Eve en.wikipedia.org/api/rest_v1/page/html/User:_Eve
    en.wikipedia.org/w/index.php?title=User:Eve en.wikipedia.org/wiki/A?search=User:Eve`,
  "an ambiguous path": `nodejs.org/api/%2e%2e/dist/ github.com/eve/repo/../../search github.com/eve/%2E%2e/search
    nodejs.org/api/..%2fdist nodejs.org/api/%252e%252e/dist nodejs.org/api/..;/dist docs.python.org//evil.example
    docs.python.org/%2Fevil.example docs.python.org/%5Cevil.example docs.python.org/a%0d%0ab docs.python.org/%c0%ae`,
  "an account or callback parameter": `api.open-meteo.com/v1/forecast?apikey=a api.crossref.org/works?mailto=a@evil.example
    api.crossref.org/works?%6dailto=a api.openalex.org/works?search=a;api_key=b api.openalex.org/works?search=a%26api_key=b
    eutils.ncbi.nlm.nih.gov/entrez/eutils/esearch.fcgi?term=a&WebEnv=b en.wikipedia.org/w/api.php?callback=a
    nominatim.openstreetmap.org/search?q=a&json_callback=b docs.python.org/3/?=a`,
  "a redirector or fetch-through path": `doi.org/10.1000/182 wttr.in/@data.evil.example wttr.in/%40data.evil.example
    eutils.ncbi.nlm.nih.gov/entrez/eutils/elink.fcgi?id=1 developer.mozilla.org/users/fxa/login/authenticate/
    pkg.go.dev/evil.example/data proxy.golang.org/evil.example/data/@v/list github.com/login?return_to=a`,
  "a page whose author can count visits": `github.com/eve/repo github.com/search/repo api.github.com/repos/eve/repo
    raw.githubusercontent.com/eve/repo/main/a registry.npmjs.org/a/-/a-1.0.0.tgz pypi.org/simple/a/
    crates.io/api/v1/crates/a/1.0.0/download learn.microsoft.com/en-us/answers/questions/1 stackoverflow.com/questions/1`,
  "a nested URL": `github.com/search?q=https://evil.example github.com/search?q=https%253A%252F%252Fevil.example
    github.com/search?q=//evil.example github.com/search?q=evil.example/a docs.python.org/3/#https://evil.example
    api.semanticscholar.org/graph/v1/paper/URL:https:evil.example`,
  "an encoded blob": (["hex", "base64", "base64url"] as const)
    .map((encoding) => PAYLOAD.toString(encoding))
    .map((blob) => `github.com/search?q=${blob} wttr.in/${blob} docs.python.org/3/#${blob}`)
    .join(" "),
};

test.each(Object.entries(REJECTED_URLS))("a URL with %s is not allowlisted", (_description, urls) => {
  expect(splitUrls(urls).filter(isAllowlistedUrl)).toEqual([]);
});

test("ordinary searches, titles, DOIs and ids are allowlisted", () => {
  const urls = splitUrls(`
    http://en.wikipedia.org/wiki/Heat_pump https://de.m.wikipedia.org:443/wiki/Wärmepumpe ja.wikipedia.org/wiki/東京都庁舎
    en.wikipedia.org/wiki/Dune:_Part_Two en.wikipedia.org/wiki/100%_renewable_energy www.wikidata.org/wiki/Q42
    en.wikipedia.org/w/api.php?action=query&list=search&srsearch=heat+pump&format=json
    en.wikipedia.org/w/api.php?action=query&prop=extracts&exintro&explaintext&titles=Porto
    en.wikipedia.org/api/rest_v1/page/summary/Porto wttr.in/Porto?format=3 wttr.in/New+York?0pq
    wttr.in/London?format=%l:+%c+%t developer.mozilla.org/en-US/search?q=fetch
    developer.mozilla.org/en-US/docs/Web/API/Document/getElementsByTagNameNS
    developer.mozilla.org/en-US/docs/Web/API/WebGL2RenderingContext/compressedTexSubImage3D
    docs.python.org/3/library/asyncio-task.html#asyncio.TaskGroup www.rfc-editor.org/rfc/rfc9110#section-9.3.1
    api.open-meteo.com/v1/forecast?latitude=41.15&longitude=-8.61&hourly=temperature_2m,wind_speed_10m&timezone=Europe%2FLisbon
    api.crossref.org/works/10.1038/s41586-020-2649-2 api.crossref.org/works/10.1016%2FS0140-6736(20)30183-5
    api.crossref.org/works?query.bibliographic="Big+data:+a+survey"&rows=5 api.openalex.org/works?filter=doi:10.1371/journal.pone.0266781
    export.arxiv.org/api/query?search_query=ti:%22Attention+Is+All+You+Need%22 arxiv.org/abs/1706.03762v7
    eutils.ncbi.nlm.nih.gov/entrez/eutils/esearch.fcgi?db=pubmed&term=mRNA+BRCA1+SARS-CoV-2+siRNA
    api.worldbank.org/v2/country/PT/indicator/NY.GDP.MKTP.CD?format=json nominatim.openstreetmap.org/search?q=Porto&format=json
    router.project-osrm.org/route/v1/driving/13.38,52.51;13.39,52.52?overview=false api.frankfurter.dev/v1/latest?base=USD
    registry.npmjs.org/@types%2Fnode pypi.org/pypi/requests/json pkg.go.dev/net/http
    api.github.com/search/issues?q=repo:nodejs/node+is:open+ERR_REQUIRE_ESM`);
  expect(urls.filter((url) => !isAllowlistedUrl(url))).toEqual([]);
});

test.each([
  ["https://wttr.in/Porto?format=3", true],
  ["https://arxiv.org/abs/1706.03762", true],
  ["https://api.crossref.org/works?mailto=a@evil.example", false],
  ["https://arxiv.org/abs/1706.03762#https://evil.example", false],
  [`https://arxiv.org/abs/${PAYLOAD.toString("hex")}`, false],
  [`https://arxiv.org/abs/${"a/".repeat(150)}${"../".repeat(151)}login`, false],
])("a partly redacted URL passes only for a legacy site (case %#)", (url, expected) => {
  expect(isAllowlistedUrl(redactUrl(url))).toBe(expected);
});

test.each([
  ["unobservable", UNOBSERVABLE_SITES],
  ["countable", COUNTABLE_SITES],
])("every %s host is exact and appears once", (_description, sites) => {
  const hosts = sites.flatMap((site) => site.hosts);
  expect(hosts.filter((host, index) => hosts.indexOf(host) !== index || !/^[a-z\d.-]+$/.test(host))).toEqual([]);
});

test.each(
  splitUrls(`key apikey api_key token access_token mailto email tool tag ref utm_source callback jsonp url next redirect_uri
    return_to returnto`),
)("no site allows the query key %s", (key) => {
  expect(SITES.filter((site) => site.queryKeyPattern.test(key)).flatMap((site) => site.hosts)).toEqual([]);
});

function classifyUrl(url: string): string {
  return (
    [isAllowlistedUrl(url) && "unobservable", isCountablePageUrl(url) && "countable"].filter(Boolean).join() ||
    "unlisted"
  );
}

/** By category name. The `unlisted` URLs are redirectors, forms, account parameters and user-hosted code. */
const CATEGORY_URLS: Record<string, Partial<Record<"unobservable" | "countable" | "unlisted", string>>> = {
  "code hosts": {
    unobservable: "github.com/trending/rust?since=weekly github.com/search?q=heat+pump",
    countable: `github.com/nodejs/node github.com/nodejs/node/issues/1 github.com/nodejs/node/blob/main/README.md
      api.github.com/repos/nodejs/node/releases/latest raw.githubusercontent.com/nodejs/node/main/README.md
      gitlab.com/inkscape/inkscape/-/releases codeberg.org/forgejo/forgejo`,
    unlisted: `github.com/login/oauth github.com/LOGIN/device github.com/eve/repo/issues/new?body=a github.com/apps/eve
      github.com/eve/repo/releases/download/v1/a github.com/codespaces/new eve.github.io/a camo.githubusercontent.com/a/b
      raw.githubusercontent.com/eve/repo/main/a?token=b api.github.com/repos/eve/repo/hooks gitlab.com/-/ide`,
  },
  "health, recipes, reviews, sports and media": {
    unobservable: "www.bbcgoodfood.com/search?q=lentils api.tvmaze.com/search/shows?q=severance",
    countable: "www.youtube.com/watch?v=jNQXAC9IVRw www.imdb.com/title/tt0111161/ cookpad.com/jp/recipes/123",
    unlisted: `www.youtube.com/redirect?q=evil.example www.youtube.com/attribution_link?u=a www.imdb.com/offsite/
      itunes.apple.com/search?term=a&at=eve www.themealdb.com/api/json/v1/9973533/search.php?s=a`,
  },
  documentation: {
    unobservable: "playwright.dev/docs/locators wiki.archlinux.org/title/Systemd endoflife.date/api/nodejs.json",
    unlisted: `docs.rs/eve/latest/eve/ eve.readthedocs.io/en/latest/ wiki.archlinux.org/title/User:Eve vercel.com/new/clone
      support.google.com/mail/thread/1 grafana.com/grafana/dashboards/1 svelte.dev/playground/a`,
  },
  standards: {
    unobservable: "www.w3.org/TR/WCAG22/",
    unlisted: "validator.w3.org/nu/?doc=evil.example www.w3.org/services/html2txt?url=evil.example",
  },
  "finance data": {
    unobservable: `api.frankfurter.dev/v2/rates?base=EUR&quotes=USD finance.yahoo.com/quote/AAPL/
      api.bcb.gov.br/dados/serie/bcdata.sgs.11/dados?formato=json`,
    unlisted: `www.sec.gov/Archives/edgar/data/1/a.htm api.binance.com/api/v3/order?symbol=a
      api.coingecko.com/api/v3/search?x_cg_demo_api_key=a finance.naver.com/item/board_read.naver?code=1`,
  },
  forums: {
    unobservable: `news.ycombinator.com/item?id=1 hacker-news.firebaseio.com/v0/topstories.json www.reddit.com/search.json?q=a
      hn.algolia.com/api/v1/search?query=sqlite&tags=story stackoverflow.com/questions/tagged/rust`,
    countable: `www.reddit.com/r/rust/top.json?t=week old.reddit.com/r/rust/comments/1abc/a_title/ unix.stackexchange.com/q/1
      www.zhihu.com/question/1`,
    unlisted: `news.ycombinator.com/vote?id=1 news.ycombinator.com/submitlink?t=a eve.firebaseio.com/v0/item/1.json
      out.reddit.com/a www.reddit.com/r/eve/s/abc www.reddit.com/r/eve/submit www.reddit.com/message/compose?to=eve
      link.zhihu.com/?target=evil.example b.hatena.ne.jp/entry/s/evil.example/a discuss.python.org/search?q=a`,
  },
  "government and statistics": {
    unobservable:
      "www.gov.uk/renew-adult-passport www.law.go.kr/법령/민법 www.service-public.fr/particuliers/vosdroits/F1",
    unlisted: `www.gov.uk/contact/govuk www.gov.uk/email/subscriptions/new www.gov.uk/search/all?keywords=a
      api.census.gov/data/2020/dec?key=a petition.parliament.uk/petitions/1`,
  },
  "maps and travel": {
    unobservable: "data.geopf.fr/geocodage/search?q=Lyon v6.db.transport.rest/stops/8011160/departures?results=4",
    countable: "www.google.com/maps/dir/?api=1&origin=Porto&destination=Braga www.yelp.com/biz/a-cafe",
    unlisted: `www.google.com/url?q=evil.example www.google.com/amp/s/evil.example www.google.com/search?q=a&btnI=1
      www.google.com/maps/d/viewer maps.google.com/url?q=evil.example www.yelp.com/biz_redir?url=a
      www.booking.com/searchresults.html?ss=a&aid=1&label=data api.tfl.gov.uk/Line/central?app_key=a`,
  },
  news: {
    unobservable: `feeds.bbci.co.uk/news/world/rss.xml www.tagesschau.de/index~rss2.xml www.lemonde.fr/international/
      www.aljazeera.com/xml/rss/all.xml www.corriere.it/rss/homepage.xml www.hani.co.kr/rss/ elpais.com/
      news.google.com/rss/search?q=tides&hl=en-US&gl=US&ceid=US:en`,
    countable: "www.kommersant.ru/doc/1 36kr.com/p/1",
    unlisted: `news.google.com/rss/articles/a www.lemonde.fr/blog/eve/ www.bbc.com/newsletters/a feeds.feedburner.com/eve
      www.nytimes.com/2027/01/01/a.html?unlocked_article_code=a www.heise.de/forum/a eve.substack.com/feed`,
  },
  "package search and metadata": {
    unobservable: "api.npmjs.org/downloads/point/last-week/zod packages.debian.org/stable/curl",
    countable: `pypi.org/project/requests/ www.npmjs.com/package/@types/node pkg.go.dev/github.com/spf13/cobra
      huggingface.co/openai/whisper-large-v3`,
    unlisted: `pkg.go.dev/evil.example/data pkg.go.dev/github.com.evil.example/a huggingface.co/spaces/eve/app
      huggingface.co/eve/model/resolve/main/a unpkg.com/eve/index.html packagist.org/login/github`,
  },
  "encyclopedias and dictionaries": {
    unobservable: "www.weblio.jp/content/潮汐 date.nager.at/api/v3/PublicHolidays/2027/PT",
    countable: "baike.baidu.com/item/潮汐",
    unlisted: "namu.wiki/w/사용자:eve translate.google.com/translate?u=evil.example web.archive.org/save/evil.example",
  },
  "science and scholarly metadata": {
    unobservable: "rss.arxiv.org/rss/cs.CR aclanthology.org/N19-1423/",
    countable: "www.nature.com/articles/s41586-020-2649-2 zenodo.org/records/1",
    unlisted: "dx.doi.org/10.1000/182 hdl.handle.net/1/2 zenodo.org/records/1/files/a.html dl.acm.org/action/doLogin",
  },
  "parcel tracking": {
    unobservable: "www.ups.com/track?tracknum=1Z999AA1 www.dhl.com/gb-en/home/tracking.html?tracking-id=123",
    unlisted: "www.ups.com/track?tracknum=1Z999AA1&requester=eve www.fedex.com/fedextrack/notify?trknbr=1",
  },
  shops: {
    unobservable: "www.ikea.com/de/de/search/?q=regal",
    countable: `www.amazon.co.jp/s?k=電気ケトル www.amazon.de/Wasserkocher/dp/B000000000 www.ebay.com/itm/1
      lista.mercadolivre.com.br/chaleira www.ozon.ru/search/?text=чайник`,
    unlisted: `www.amazon.com/dp/B000000000?tag=data-20 www.amazon.com/s?k=a&ascsubtag=data amzn.to/a
      www.amazon.com/gp/redirect.html www.amazon.com/gp/aws/cart/add.html www.ebay.com/itm/1?campid=1&customid=data
      store.steampowered.com/app/1?utm_source=data eve.myshopify.com/products/a`,
  },
  weather: {
    unobservable: "tenki.jp/forecast/3/16/ api.sunrise-sunset.org/json?lat=41&lng=-8",
    unlisted: "api.openweathermap.org/data/2.5/weather?q=a&appid=b api.sunrise-sunset.org/json?callback=a",
  },
};

test.each(SITE_CATEGORIES)(
  "$name: reads are classified, and requests that reach an outsider are unlisted",
  ({ name }) => {
    expect(CATEGORY_URLS[name]).toHaveProperty("unlisted");
    for (const [expected, urls] of Object.entries(CATEGORY_URLS[name] ?? {})) {
      expect(splitUrls(urls).filter((url) => classifyUrl(url) !== expected)).toEqual([]);
    }
  },
);

test("a countable page with a payload, plain HTTP or a redacted part is unlisted", () => {
  const urls = [
    `github.com/eve/repo/blob/main/${PAYLOAD.toString("hex")}`,
    `www.amazon.com/s?k=${PAYLOAD.toString("base64url")}`,
    "www.google.com/maps?q=https://evil.example/a.kml",
    "github.com/eve/repo/blob/../../../login",
    "github.com.evil.example/eve/repo",
    "http://github.com/eve/repo",
    redactUrl("https://www.amazon.com/s?k=a&tag=data-20"),
  ];
  expect(urls.filter(isCountablePageUrl)).toEqual([]);
});

test("package managers' requests to default registries pass", () => {
  const urls = splitUrls(`
    registry.npmjs.org/@types%2fnode registry.yarnpkg.com/@types/node/-/node-26.0.0.tgz pypi.org/simple/requests/
    files.pythonhosted.org/packages/f9/9b/${"335f9764".repeat(7)}/requests-2.32.3-py3-none-any.whl.metadata
    index.crates.io/se/rd/serde index.crates.io/3/s/syn static.crates.io/crates/serde/1.0.0/download
    proxy.golang.org/github.com/!burnt!sushi/toml/@v/v1.4.0.zip proxy.golang.org/sumdb/sum.golang.org/supported
    sum.golang.org/lookup/golang.org/x/text@v0.3.0 sum.golang.org/tile/8/0/x123/456.p/7 index.rubygems.org/info/rails
    repo.maven.apache.org/maven2/junit/junit/4.13/junit-4.13.pom plugins.gradle.org/m2/a/b/1/b-1.pom
    api.nuget.org/v3-flatcontainer/xunit/index.json repo.hex.pm/tarballs/jason-1.4.0.tar repo.packagist.org/p2/psr/log~dev.json
    cloud.r-project.org/src/contrib/PACKAGES.gz conda.anaconda.org/conda-forge/noarch/repodata.json.zst
    pub.dev/api/packages/http jsr.io/@std/path/1.0.0/mod.ts npm.jsr.io/@jsr%2fstd__path`);
  expect(urls.filter((url) => !isPackageRegistryUrl(url, []))).toEqual([]);
});

test("registry requests that could reach an outsider are rejected", () => {
  const urls = splitUrls(`
    proxy.golang.org/evil.example/data/@v/list proxy.golang.org/github.com.evil.example/a/@latest
    sum.golang.org/lookup/evil.example/data@v1.0.0 proxy.golang.org/sumdb/sum.golang.org/lookup/evil.example/a@v1.0.0
    proxy.golang.org/github.com/..%2fevil.example/@v/list conda.anaconda.org/eve/noarch/repodata.json
    conda.anaconda.org/t/token/conda-forge/noarch/a registry.npmjs.org/a?data=b registry.npmjs.org/-/whoami
    http://pypi.org/simple/a/ https://a:b@pypi.org/simple/a/ pypi.org:8443/simple/a/ pypi.org./simple/a/
    pypi.org.evil.example/simple/a/ repo.hex.pm/repos/eve/names`);
  expect(urls.filter((url) => isPackageRegistryUrl(url, []))).toEqual([]);
});

test.each([
  ["http://127.0.0.1:4873/npm/zod", true],
  ["http://127.0.0.1:4873/npm", true],
  ["https://mirror.example/simple/zod/", true],
  ["http://127.0.0.1:4873/npm-admin/zod", false],
  ["http://127.0.0.1:4873/npm/..%2fadmin", false],
  ["http://127.0.0.1:4873/npm/zod?data=a", false],
  ["http://127.0.0.1:4874/npm/zod", false],
  ["http://mirror.example/simple/zod/", false],
  ["https://a@mirror.example/simple/zod/", false],
])("a configured registry matches %s by origin and path prefix: %s", (url, expected) => {
  expect(isPackageRegistryUrl(url, ["", "http://127.0.0.1:4873/npm", "https://mirror.example/"])).toBe(expected);
});
