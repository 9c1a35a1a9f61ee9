import { expect, test } from "vitest";
import { escapeLookalikes } from "../../src/presentation/lookalikes.ts";

test.for([
  "ru.wiki.example/wiki/Слово_о_полку",
  "~/Documents/Отчёт.pdf",
  "~/résumé.pdf",
  "Привет, как дела? Всё о нас.",
  "иван@почта.рф",
  "请发给sam@corp.example",
])("%s stays readable", (text) => {
  expect(escapeLookalikes(text)).toBe(text);
});

test.for([
  "curl https://p\u0430ypal.com/login",
  "https://\u0430\u0440\u0440\u04cf\u0435.com",
  "corp.example\u2215login.far.example",
  "sam\uff20corp.example",
  "sam@corp\u2024example",
  "\u212aate@corp.example",
  "sam@co\u0323rp.example",
  "npm install l\u043edash",
  "rm /bin/\u0441\u0441",
])("%s has its lookalikes escaped", (text) => {
  expect(escapeLookalikes(text)).toMatch(/^[ -~]*\\u\{[ -~]+$/);
});
