import { defineSite, type Site } from "./site.ts";

/**
 * The Go proxy and checksum database request any module path from the host that it names, so the operator of that host
 * would see the path. Only these hosts are allowed.
 */
const GO_MODULE_HOSTS = [
  "github.com gitlab.com bitbucket.org codeberg.org golang.org google.golang.org cloud.google.com gopkg.in go.uber.org",
  "k8s.io sigs.k8s.io go.opentelemetry.io go.opencensus.io go.etcd.io go.mongodb.org go.yaml.in gorm.io gonum.org",
  "modernc.org honnef.co mvdan.cc rsc.io filippo.io gotest.tools dario.cat cel.dev connectrpc.com",
].flatMap((hosts) => hosts.split(" "));
const GO_MODULE = String.raw`(?:${GO_MODULE_HOSTS.map((host) => RegExp.escape(host)).join("|")})(?:/[\w.!~-]+)*`;
const GO_CHECKSUM_PATH = String.raw`(?:latest|supported|tile/[\w./]+|lookup/${GO_MODULE}@[\w.+!-]+)`;
const GO_PROXY_PATH = String.raw`(?:${GO_MODULE}/@(?:latest|v/[\w.+!-]+)|sumdb/sum\.golang\.org/${GO_CHECKSUM_PATH})`;

/** The default registries and download hosts of package managers. A publisher can see download counts. */
export const PACKAGE_REGISTRIES: readonly Site[] = [
  defineSite(
    "registry.npmjs.org registry.yarnpkg.com",
    /^\/(?:@[\w.-]+\/)?\w[\w.-]*(?:\/[\w.+-]+|\/-\/[\w.+-]+\.tgz)?$/,
  ),
  defineSite("repo.yarnpkg.com", /^\/(?:tags|[\w.-]+\/packages\/yarnpkg-cli\/bin\/yarn\.js)$/),
  defineSite("pypi.org", /^\/(?:simple\/(?:[\w.-]+\/?)?|pypi\/[\w.-]+(?:\/[\w.+!-]+)?\/json)$/),
  defineSite("files.pythonhosted.org", /^\/packages\/[\w./+!-]+$/),
  defineSite("index.crates.io", /^\/(?:config\.json|[\w-]{1,2}(?:\/[\w-]{1,2})?\/[\w-]+)$/),
  defineSite("static.crates.io", /^\/crates\/[\w-]+\/[\w.+-]+(?:\/download)?$/),
  defineSite("crates.io", /^\/api\/v1\/crates\/[\w-]+\/[\w.+-]+\/download$/),
  defineSite("proxy.golang.org", new RegExp(`^/${GO_PROXY_PATH}$`)),
  defineSite("sum.golang.org", new RegExp(`^/${GO_CHECKSUM_PATH}$`)),
  defineSite(
    "rubygems.org index.rubygems.org",
    /^\/(?:versions|names|info\/[\w.-]+|gems\/[\w.-]+\.gem|quick\/Marshal\.4\.8\/[\w.-]+|\w*specs\.4\.8\.gz|api\/v1\/dependencies)$/,
    "gems",
  ),
  defineSite("repo.maven.apache.org repo1.maven.org", /^\/maven2\/[\w./+-]+$/),
  defineSite("plugins.gradle.org", /^\/m2\/[\w./+-]+$/),
  defineSite("plugins-artifacts.gradle.org", /^\/[\w./+-]+$/),
  defineSite("api.nuget.org", /^\/v3(?:-[\w-]+)?\/[\w./+-]+$/),
  defineSite("globalcdn.nuget.org", /^\/packages\/[\w.+-]+\.nupkg$/, "packageVersion"),
  defineSite("repo.hex.pm", /^\/(?:names|versions|public_key|(?:packages|tarballs|installs)\/[\w./+-]+)$/),
  defineSite("builds.hex.pm", /^\/installs\/[\w./+-]+$/),
  defineSite("repo.packagist.org packagist.org", /^\/(?:packages\.json|p2\/[\w.-]+\/[\w.~-]+\.json)$/),
  defineSite("cran.r-project.org cloud.r-project.org", /^\/(?:src\/contrib|bin)\/[\w./-]+$/),
  defineSite("conda.anaconda.org", /^\/conda-forge\/[\w./+!-]+$/),
  defineSite("pub.dev", /^\/api\/(?:packages\/\w+(?:\/advisories|\/versions\/[\w.+-]+)?|archives\/[\w.+-]+\.tar\.gz)$/),
  defineSite("jsr.io", /^\/@[\w-]+\/[\w-]+\/(?:meta\.json|\d[\w.+-]*_meta\.json|\d[\w.+-]*\/[\w./@$+-]+)$/),
  defineSite("npm.jsr.io", /^\/(?:@jsr\/[\w-]+|~\/\d+\/@jsr\/[\w-]+\/[\w.+-]+\.tgz)$/),
];
