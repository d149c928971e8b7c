// The little gin arithmetic that bot.js and client.js share.
const RANKS = "A23456789TJQK";
const rank = (card) => RANKS.indexOf(card[0]);
const value = (card) => Math.min(rank(card) + 1, 10);
const without = (hand, cards) => hand.filter((card) => !cards.includes(card));

// The lowest card is either deadwood, or starts a run, or is in a set.
function deadwood(cards) {
  if (!cards.length) return 0;
  const [lowest, ...rest] = [...cards].sort((a, b) => rank(a) - rank(b));
  const twins = rest.filter((card) => card[0] === lowest[0]);
  const partners = [twins, ...twins.map((twin) => without(twins, [twin]))];
  for (let run = []; rest.includes(RANKS[rank(lowest) + run.length + 1] + lowest[1]); partners.push(run)) {
    run = [...run, RANKS[rank(lowest) + run.length + 1] + lowest[1]];
  }
  const melded = partners.filter((meld) => meld.length >= 2).map((meld) => deadwood(without(rest, meld)));
  return Math.min(value(lowest) + deadwood(rest), ...melded);
}

module.exports = { RANKS, value, without, deadwood };
