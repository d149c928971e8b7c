package ginrummy;

import java.util.*;

/** Never takes, and discards its oldest card. With BOT_LOG set, it prints each call. */
class Trivial implements GinRummyPlayer {
    static final boolean LOGS = System.getenv("BOT_LOG") != null;
    final ArrayList<Card> hand = new ArrayList<>();
    int seat;
    boolean first, defending;

    void log(String call, Object... arguments) { if (LOGS) System.out.println("CALL " + ProcessHandle.current().pid() + " " + call + " " + Arrays.deepToString(arguments)); }
    public void startGame(int seat, int firstToMove, Card[] cards) {
        log("startGame", seat, firstToMove, cards);
        this.seat = seat;
        first = seat == firstToMove;
        defending = false;
        hand.clear();
        hand.addAll(List.of(cards));
    }
    boolean wants(Card card) { return false; }
    Card discard() { return hand.get(0); }
    ArrayList<ArrayList<Card>> melds() { return defending ? new ArrayList<>() : null; }
    public boolean willDrawFaceUpCard(Card card) { log("willDraw", card); return wants(card); }
    public void reportDraw(int who, Card card) { log("reportDraw", who, card); if (who == seat) hand.add(card); }
    public Card getDiscard() { log("getDiscard"); return discard(); }
    public void reportDiscard(int who, Card card) { log("reportDiscard", who, card); if (who == seat) hand.remove(card); }
    public ArrayList<ArrayList<Card>> getFinalMelds() { log("getFinalMelds"); return melds(); }
    public void reportFinalMelds(int who, ArrayList<ArrayList<Card>> melds) { log("reportFinalMelds", who, melds); defending = true; }
    public void reportLayoff(int who, Card card, ArrayList<Card> meld) { log("reportLayoff", who, card, meld); }
    public void reportFinalHand(int who, ArrayList<Card> cards) { log("reportFinalHand", who, cards); }
    public void reportScores(int[] scores) { log("reportScores", scores[0], scores[1]); }
}

/** The policy of our `greedy`. */
class Greedy extends Trivial {
    final Random random = new Random(1);
    Card taken;

    static List<ArrayList<Card>> meldsIn(List<Card> cards) {
        List<ArrayList<Card>> melds = new ArrayList<>();
        for (Card start : cards) {
            ArrayList<Card> set = new ArrayList<>(), run = new ArrayList<>();
            for (Card card : cards) if (card.rank == start.rank) set.add(card);
            if (set.size() >= 3) melds.add(set);
            if (set.size() == 4) melds.add(without(set, List.of(start)));
            for (int rank = start.rank; run.size() == rank - start.rank; rank++) {
                for (Card card : cards) if (card.suit == start.suit && card.rank == rank) run.add(card);
                if (run.size() >= 3 && run.size() > rank - start.rank) melds.add(new ArrayList<>(run));
            }
        }
        return melds;
    }

    static ArrayList<Card> without(List<Card> cards, List<Card> gone) {
        ArrayList<Card> rest = new ArrayList<>(cards);
        rest.removeAll(gone);
        return rest;
    }

    static int deadwood(List<Card> cards, ArrayList<ArrayList<Card>> chosen) {
        int least = 0;
        for (Card card : cards) least += Math.min(card.rank + 1, 10);
        for (ArrayList<Card> meld : new LinkedHashSet<>(meldsIn(cards))) {
            ArrayList<ArrayList<Card>> others = new ArrayList<>();
            int left = deadwood(without(cards, meld), others);
            if (left < least) {
                least = left;
                chosen.clear();
                chosen.addAll(others);
                chosen.add(meld);
            }
        }
        return least;
    }

    boolean wants(Card card) {
        ArrayList<Card> more = new ArrayList<>(hand);
        more.add(card);
        taken = meldsIn(more).stream().anyMatch(meld -> meld.contains(card)) ? card : null;
        return taken != null;
    }

    Card discard() {
        TreeMap<Integer, List<Card>> byDeadwood = new TreeMap<>();
        for (Card card : hand) {
            if (card != taken) byDeadwood.computeIfAbsent(deadwood(without(hand, List.of(card)), new ArrayList<>()), key -> new ArrayList<>()).add(card);
        }
        List<Card> best = byDeadwood.firstEntry().getValue();
        return best.get(random.nextInt(best.size()));
    }

    ArrayList<ArrayList<Card>> melds() {
        ArrayList<ArrayList<Card>> chosen = new ArrayList<>();
        return deadwood(hand, chosen) <= 10 || defending ? chosen : null;
    }
}

class Throws extends Trivial {
    Card discard() {
        if (first) throw new IllegalStateException("oops");
        return super.discard();
    }
}

class Bluffs extends Greedy {
    ArrayList<ArrayList<Card>> melds() { return super.melds() == null ? null : new ArrayList<>(List.of(new ArrayList<>(hand))); }
}

class NeedsFile extends Trivial {
    static final Object WEIGHTS = load();

    static Object load() { throw new RuntimeException(new java.io.FileNotFoundException("weights.txt")); }
}

class Stranger {}
