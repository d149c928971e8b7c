package ginrummy;

import java.util.ArrayList;

/** Written from the challenge's contract. */
public interface GinRummyPlayer {
    void startGame(int seat, int firstToMove, Card[] hand);
    boolean willDrawFaceUpCard(Card card);
    void reportDraw(int seat, Card card);
    Card getDiscard();
    void reportDiscard(int seat, Card card);
    ArrayList<ArrayList<Card>> getFinalMelds();
    void reportFinalMelds(int seat, ArrayList<ArrayList<Card>> melds);
    void reportLayoff(int seat, Card card, ArrayList<Card> meld);
    void reportFinalHand(int seat, ArrayList<Card> hand);
    void reportScores(int[] scores);
}
