/** Function words and courtesy phrases. They do not count as private content, and are never names. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  `a about above add additional advance after afternoon again all already also always am an and another any anything
  appreciate are as ask assistance at attached available back be because been before being below best better both but by
  call can check cheers come concerns contact convenience could d day dear details did do does doing don done down each
  earliest else email even evening ever every everyone everything feel find finds first follow for forward free from
  further get getting give go going good got great had happy has have having he hear hearing hello help her here
  hesitate hey hi him his hope how i if in information into invite is it its just kind know last let like ll look looking
  m mail make many may me message might more morning most much must my need needed needs new next no not note now of off ok
  okay on once one only open or other our out over ping please post put question questions quick re reach reaching read really
  regards reply response s same say see seeing send sent share she should show sincerely so some someone something soon sorry
  still such summarise summarize sure t take tell text than thank thanks that the their them then there these they thing things think
  this those thoughts through time to today tomorrow too touch up us use ve very want wanted was way we week well were what when
  where whether which while who why will wishes with work works would write yes yet you your yours`.split(/\s+/),
);

const MIN_KEYWORD_CHARS = 4;

export function tokenizeWords(text: string): string[] {
  return (
    text
      .toLowerCase()
      .match(
        /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}\p{M}]+|[^\p{L}\p{N}\p{P}\p{Z}\s\p{Sm}\p{Sc}`^]/gu,
      ) ?? []
  );
}

/** Returns the trigrams of `words`, or the whole phrase if it has fewer than three words. */
export function getTrigrams(words: readonly string[]): string[] {
  if (words.length <= 3) return words.length > 0 ? [words.join(" ")] : [];
  return words.slice(2).map((_, i) => words.slice(i, i + 3).join(" "));
}

/** Returns the distinct words of `text` that are not stop words and have at least `MIN_KEYWORD_CHARS` characters. */
export function extractKeywords(text: string): string[] {
  return [...new Set(tokenizeWords(text).filter((word) => word.length >= MIN_KEYWORD_CHARS && !STOP_WORDS.has(word)))];
}
