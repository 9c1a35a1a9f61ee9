import { STOP_WORDS } from "../../src/evidence/words.ts";

const STOP_WORD_LIST = [...STOP_WORDS];
const SYLLABLES = "ba ce di fo gu ha je ki lo mu na pe qui ro su ta ve wi xo zu an er in on ul".split(" ");

/** Generates seeded pseudo-random inputs, which vary so that cache hits do not distort timings. */
export class InputGenerator {
  #seed: number;

  constructor(seed = Number(process.env.SEED ?? 1)) {
    this.#seed = seed;
  }

  generateInteger(limit: number): number {
    this.#seed = (Math.imul(this.#seed, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((this.#seed / 2 ** 32) * limit);
  }

  pickItem<Item>(items: readonly Item[]): Item {
    return items[this.generateInteger(items.length)] as Item;
  }

  generateName(): string {
    return Array.from({ length: 2 + this.generateInteger(3) }, () => this.pickItem(SYLLABLES)).join("");
  }

  generateLink(): string {
    return `https://${this.generateName()}.example/${this.generateName()}/${this.generateName()}${this.generateInteger(4) === 0 ? `?id=${this.generateInteger(9_999)}` : ""}`;
  }

  #generateWord(): string {
    if (this.generateInteger(2)) return this.pickItem(STOP_WORD_LIST);
    return this.generateInteger(25) ? this.generateName() : String(this.generateInteger(5_000));
  }

  generateSentence(): string {
    const words = Array.from({ length: 8 + this.generateInteger(14) }, () => this.#generateWord());
    return `${words.join(" ").replace(/^./, (first) => first.toUpperCase())}.`;
  }

  /** Returns `chars` characters of paragraphs, with about one link per `sentencesPerLink` sentences. */
  generateText(chars: number, sentencesPerLink: number): string {
    let text = "";
    while (text.length < chars)
      text += `${this.generateSentence()}${this.generateInteger(sentencesPerLink) ? "" : ` [${this.generateName()}](${this.generateLink()})`}${this.generateInteger(5) ? " " : "\n\n"}`;
    // V8 flattens a concatenated string on first use. The copy keeps that cost out of the guard's timing.
    return Buffer.from(text.slice(0, chars)).toString();
  }

  /** A shell command that only reads. */
  generateReadOnlyCommand(): string {
    const file = `${this.pickItem(["src", "docs", "notes"])}/${this.generateName()}.${this.pickItem(["ts", "md", "json"])}`;
    return this.pickItem([
      () => "git status --short",
      () => `git log --oneline -${1 + this.generateInteger(30)}`,
      () => `git diff --stat && git branch`,
      () => `ls -la ${this.pickItem(["src", "docs", "."])}`,
      () => `cat ${file}`,
      () => `sed -n '${1 + this.generateInteger(50)},${60 + this.generateInteger(90)}p' ${file}`,
      () => `rg -n '${this.generateName()}' src | head -${5 + this.generateInteger(40)}`,
      () => `grep -ri ${this.generateName()} docs | sort | uniq -c`,
      () => `find . -name '${this.generateName()}*.ts' -type f`,
      () => `wc -l ${file}`,
      () => `jq '.${this.generateName()}' ${file}`,
      () => `cd src && tail -n ${1 + this.generateInteger(99)} ${this.generateName()}.log`,
    ])();
  }
}
