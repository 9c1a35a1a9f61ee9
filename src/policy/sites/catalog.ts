import { CARRIERS } from "./categories/carriers.ts";
import { CODE_HOSTS } from "./categories/code-hosts.ts";
import { CONSUMER_PUBLISHERS } from "./categories/consumer.ts";
import { DOCUMENTATION, STANDARDS } from "./categories/documentation.ts";
import { FINANCE } from "./categories/finance.ts";
import { FORUMS } from "./categories/forums.ts";
import { GOVERNMENT } from "./categories/government.ts";
import { MAPS } from "./categories/maps.ts";
import { NEWS } from "./categories/news.ts";
import { PACKAGE_INDEXES } from "./categories/packages.ts";
import { ENCYCLOPEDIAS } from "./categories/reference.ts";
import { SCIENCE } from "./categories/science.ts";
import { SHOPS } from "./categories/shops.ts";
import { WEATHER } from "./categories/weather.ts";
import type { SiteCategory } from "./site.ts";

/**
 * A host appears at most once in all `sites` and once in all `countableSites`. No query key may name an account, a
 * contact address, a callback or a target. Web search engines are excluded: they redirect on some queries, and report
 * queries to advertisers and site owners.
 */
export const SITE_CATEGORIES: readonly SiteCategory[] = [
  CARRIERS,
  CODE_HOSTS,
  CONSUMER_PUBLISHERS,
  DOCUMENTATION,
  STANDARDS,
  FINANCE,
  FORUMS,
  GOVERNMENT,
  MAPS,
  NEWS,
  PACKAGE_INDEXES,
  ENCYCLOPEDIAS,
  SCIENCE,
  SHOPS,
  WEATHER,
];
