import ginrummy.Card;
import ginrummy.GinRummyPlayer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Seats one of our players at an EAAI-2021 referee, through `okgin serve`. Compile it with the referee on the class
 * path; if the referee has no package, delete the first two imports. The variable OKGIN_PLAYER names the player.
 */
public class OkginPlayer implements GinRummyPlayer {
    private static final String RANKS = "A23456789TJQK";
    private final PrintStream positions;
    private final BufferedReader answers;
    private final List<String> hand = new ArrayList<>(), moves = new ArrayList<>();
    private int seat;
    private int[] scores = {0, 0};
    private boolean dealer, taking, showing;
    private String upcard;

    public OkginPlayer() throws IOException {
        String player = System.getenv().getOrDefault("OKGIN_PLAYER", "champion");
        Process server = new ProcessBuilder("okgin", "serve", player).redirectError(ProcessBuilder.Redirect.INHERIT).start();
        positions = new PrintStream(server.getOutputStream(), true);
        answers = new BufferedReader(new InputStreamReader(server.getInputStream()));
    }

    private String ask() {
        positions.printf("{\"rules\": \"standard\", \"score\": [%d, %d], \"dealer\": %b, \"upcard\": \"%s\", \"moves\": \"%s\", \"hand\": \"%s\"}%n",
            scores[seat], scores[1 - seat], dealer, upcard, String.join(",", moves), String.join(" ", hand));
        try {
            String answer = answers.readLine();
            if (answer == null || !answer.startsWith("{\"move\"")) throw new IllegalStateException("okgin serve said " + answer);
            return answer.split("\"")[3];
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    public void startGame(int seat, int firstToMove, Card[] cards) {
        this.seat = seat;
        dealer = seat != firstToMove;
        taking = showing = false;
        moves.clear();
        hand.clear();
        for (Card card : cards) hand.add(card.toString());
    }

    /** The referee reports neither the upcard nor passes, so both are worked out from what follows. */
    public boolean willDrawFaceUpCard(Card card) {
        if (moves.isEmpty()) upcard = card.toString();
        if (moves.isEmpty() && dealer) moves.add("pass");
        String move = ask();
        if (move.equals("pass")) moves.add(move);
        return taking = move.equals("take");
    }

    public void reportDraw(int who, Card card) {
        if (moves.isEmpty() && who != seat) upcard = card.toString();
        boolean took = who == seat ? taking : card != null;
        if (!took && moves.equals(List.of("pass"))) moves.add("pass");
        moves.add(took ? "take" : "stock");
        if (who == seat) hand.add(card.toString());
    }

    public Card getDiscard() {
        String[] move = ask().split(" ");
        showing = move[0].equals("knock");
        return Card.strCardMap.get(move[1]);
    }

    public void reportDiscard(int who, Card card) {
        moves.add("discard " + card);
        if (who == seat) hand.remove(card.toString());
    }

    public ArrayList<ArrayList<Card>> getFinalMelds() {
        if (!showing) return null;
        ArrayList<ArrayList<Card>> melds = new ArrayList<>();
        hand.sort((a, b) -> RANKS.indexOf(a.charAt(0)) - RANKS.indexOf(b.charAt(0)));
        for (List<String> meld : bestMelds(hand)) {
            melds.add(meld.stream().map(Card.strCardMap::get).collect(Collectors.toCollection(ArrayList::new)));
        }
        return melds;
    }

    /** The lowest card is either deadwood, or starts a run, or is in a set. */
    private static List<List<String>> bestMelds(List<String> cards) {
        if (cards.isEmpty()) return new ArrayList<>();
        String lowest = cards.get(0);
        List<String> set = cards.stream().filter(card -> card.charAt(0) == lowest.charAt(0)).collect(Collectors.toList());
        List<List<String>> choices = new ArrayList<>(List.of(set));
        for (String other : set.subList(1, set.size())) choices.add(without(set, List.of(other)));
        List<String> run = new ArrayList<>();
        for (int rank = RANKS.indexOf(lowest.charAt(0)); rank < 13 && cards.contains("" + RANKS.charAt(rank) + lowest.charAt(1)); rank++) {
            run.add("" + RANKS.charAt(rank) + lowest.charAt(1));
            choices.add(List.copyOf(run));
        }
        List<List<String>> best = bestMelds(cards.subList(1, cards.size()));
        for (List<String> meld : choices) {
            if (meld.size() < 3) continue;
            List<List<String>> melds = bestMelds(without(cards, meld));
            melds.add(meld);
            if (value(melds) > value(best)) best = melds;
        }
        return best;
    }

    private static List<String> without(List<String> cards, List<String> gone) {
        return cards.stream().filter(card -> !gone.contains(card)).collect(Collectors.toList());
    }

    private static int value(List<List<String>> melds) {
        return melds.stream().flatMap(List::stream).mapToInt(card -> Math.min(RANKS.indexOf(card.charAt(0)) + 1, 10)).sum();
    }

    public void reportFinalMelds(int who, ArrayList<ArrayList<Card>> melds) {
        showing = true;
    }

    public void reportScores(int[] scores) {
        this.scores = Math.max(scores[0], scores[1]) < 100 ? scores.clone() : new int[] {0, 0};
    }

    public void reportLayoff(int who, Card card, ArrayList<Card> meld) {}

    public void reportFinalHand(int who, ArrayList<Card> cards) {}
}
