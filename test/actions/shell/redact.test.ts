import { expect, test } from "vitest";
import { analyzeShellCommand } from "../../../src/actions/shell/analyze.ts";
import { SHELL_CONTEXT, summarizeCommand } from "../../support/shell-summary.ts";

test.each([
  ["gog gmail send --to a@b.example --body=Hi", "gog gmail send --to a@b.example --body=…"],
  ["cat > 'my old notes.md' <<E\nHi $(date)\nE", "cat > 'my old notes.md' <<E\n…$(date)…\nE"],
  ["curl -u me:pw -H 'X-Key: k' -d @a https://b.example", "curl -u … -H 'X-Key: …' -d @a https://b.example"],
  ["bash -c 'echo hi > a'", "bash -c 'echo … > a'"],
  ['m=hi; git commit -m "$m"', 'm=…; git commit -m "$m"'],
  ["sed -i s/a/b/ f", "sed -i … f"],
  ["sed '1e id' f", "sed '… system env' f"],
])("%s is stored with its bodies redacted, and reanalysis gives the same actions", (command, expected) => {
  expect(analyzeShellCommand(command, SHELL_CONTEXT).redactedParams).toBe(expected);
  expect(summarizeCommand(expected)).toEqual(summarizeCommand(command));
});

test.each([
  ["mysql -phunter db # the password", "mysql -p… … #…"],
  ["redis-cli -a hunter ping", "redis-cli -a … …"],
  ["aws configure set aws_secret_access_key wJalr/K7MDENG", "aws configure set … …"],
  ["export DB_PW=hunter", "export DB_PW=…"],
  ["env DB_PW=hunter zork", "env DB_PW=… zork"],
  ["pay --card 4111111111111111 --cvc=737", "pay --card … --cvc=…"],
  ["notectl add 我明天要去医院看病", "notectl add …"],
  ["zork --password --hunter https://a.example/b?c=d", "zork --password … 'https://a.example/b?…'"],
  ["grep -rn hunter src | head -n 20", "grep -rn … src | head -n 20"],
  ["sed -n '/hunter/p' a; sed -n 1,200p b", "sed -n … a; sed -n 1,200p b"],
  ["curl --unlisted hunter me:hunter@a.example/b", "curl --unlisted … …@a.example/b"],
  ['curl "https://a.example/$p?k=${k}hunter"', 'curl "https://a.example/$p…${k}…"'],
  [
    'for pw in hunter; do [[ $pw = hunter ]] && cat "$HOME/a b"; done',
    'for pw in …; do [[ $pw = … ]] && cat "$HOME/a b"; done',
  ],
  ["zork $a{hunter,b}[hunter] ${a/hunter/hunter} $((4111111111111111))", "zork $a…… ${a/…/…} $((…))"],
  ["cd 'my notes' && tar czf a.tgz b > /dev/null 2>&1", "cd 'my notes' && tar czf a.tgz b > /dev/null 2>&1"],
])("of `%s`, only the names, paths and destinations are stored", (command, expected) => {
  expect(analyzeShellCommand(command, SHELL_CONTEXT).redactedParams).toBe(expected);
});
