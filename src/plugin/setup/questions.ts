import { createInterface, type Interface } from "node:readline";
import { UsageError } from "../../cli/action.ts";

/** Asks questions on stdout, and reads each answer as a line of stdin, which may be a terminal or a pipe. */
export class Questions implements Disposable {
  #reader: Interface | undefined;
  #lines: AsyncIterator<string> | undefined;

  /** Returns the trimmed answer. Throws `UsageError` at the end of the input. */
  async askText(question: string): Promise<string> {
    // Without `terminal`, the terminal edits the line, and Ctrl-C ends the process.
    this.#reader ??= createInterface({ input: process.stdin, terminal: false });
    this.#lines ??= this.#reader[Symbol.asyncIterator]();
    process.stdout.write(`${question} `);
    const { value, done } = await this.#lines.next();
    if (done || !process.stdin.isTTY) console.log();
    if (done) throw new UsageError("The input ended before an answer. Run setup in a terminal, or pass --yes.");
    return value.trim();
  }

  async askConfirmation(question: string, defaultAnswer: boolean): Promise<boolean> {
    for (;;) {
      const answer = await this.askText(`${question} ${defaultAnswer ? "[Y/n]" : "[y/N]"}`);
      if (answer === "") return defaultAnswer;
      if (/^(?:y|yes|n|no)$/i.test(answer)) return /^y/i.test(answer);
    }
  }

  [Symbol.dispose](): void {
    this.#reader?.close();
  }
}
