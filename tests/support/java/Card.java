package ginrummy;

import java.util.HashMap;

/** Written from the challenge's contract: shared instances, found by name. */
public class Card {
    public static HashMap<String, Card> strCardMap = new HashMap<>();
    public final int rank, suit;

    static {
        for (int index = 0; index < 52; index++) {
            Card card = new Card(index % 13, index / 13);
            strCardMap.put(card.toString(), card);
        }
    }

    private Card(int rank, int suit) {
        this.rank = rank;
        this.suit = suit;
    }

    public String toString() {
        return "" + "A23456789TJQK".charAt(rank) + "SHDC".charAt(suit);
    }
}
