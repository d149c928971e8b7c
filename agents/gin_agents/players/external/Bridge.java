import java.io.BufferedReader;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Runs a bot written for the EAAI-2021 challenge: java -cp CLASSPATH Bridge.java CLASS
 *
 * It finds the challenge's interface and cards by reflection, in whichever package they are. Each line of input is a
 * call, as eaai.py writes them, and each question gets one line of JSON.
 */
public class Bridge {
    private final Object bot;
    private final Class<?> cardClass;
    private final Map<?, ?> cardsByName;
    private final Map<Object, String> namesByCard = new IdentityHashMap<>();
    private final Map<String, Method> methods = new HashMap<>();

    private Bridge(Class<?> botClass) throws ReflectiveOperationException {
        Class<?> contract = findContract(botClass);
        if (contract == null) throw new IllegalArgumentException(botClass.getName() + " does not implement GinRummyPlayer");
        for (Method method : contract.getMethods()) {
            method.setAccessible(true);
            methods.put(method.getName(), method);
        }
        cardClass = methods.get("getDiscard").getReturnType();
        java.lang.reflect.Field cards = cardClass.getDeclaredField("strCardMap");
        cards.setAccessible(true);
        cardsByName = (Map<?, ?>) cards.get(null);
        cardsByName.forEach((name, card) -> namesByCard.put(card, (String) name));
        Constructor<?> constructor = botClass.getDeclaredConstructor();
        constructor.setAccessible(true);
        bot = constructor.newInstance();
    }

    private static Class<?> findContract(Class<?> type) {
        if (type == null || (type.isInterface() && type.getSimpleName().equals("GinRummyPlayer"))) return type;
        for (Class<?> parent : type.getInterfaces()) {
            Class<?> found = findContract(parent);
            if (found != null) return found;
        }
        return findContract(type.getSuperclass());
    }

    public static void main(String[] arguments) throws Exception {
        // The protocol keeps the real streams. The bot's prints go to standard error, and its input is empty.
        BufferedReader calls = new BufferedReader(new InputStreamReader(System.in));
        PrintStream answers = System.out;
        System.setOut(System.err);
        System.setIn(InputStream.nullInputStream());
        Bridge bridge;
        try {
            bridge = new Bridge(Class.forName(arguments[0]));
        } catch (Throwable error) {
            String reason = error instanceof ClassNotFoundException ? "there is no class " + arguments[0] + " on the class path"
                : error instanceof NoSuchMethodException ? arguments[0] + " has no constructor without arguments"
                : error instanceof IllegalArgumentException ? error.getMessage() : describe(error);
            answers.println("{\"error\": " + quote(reason) + "}");
            return;
        }
        answers.println("{\"move\": null}");
        String failure = null;
        for (String line; (line = calls.readLine()) != null; ) {
            String[] words = line.split(" ");
            String answer = null;
            try {
                if (failure == null) answer = bridge.carryOut(words);
            } catch (Throwable error) {
                failure = "{\"error\": " + quote("crashed with " + describe(error)) + "}";
            }
            if (words[0].equals("willDraw") || words[0].equals("discard")) answers.println(failure == null ? answer : failure);
        }
        System.exit(0); // the bot may have left threads running
    }

    private String carryOut(String[] words) throws ReflectiveOperationException {
        String name = words[0];
        if (name.equals("willDraw")) {
            return "{\"move\": " + quote((Boolean) call("willDrawFaceUpCard", card(words[1])) ? "take" : "stock") + "}";
        }
        int seat = Integer.parseInt(words[1]);
        switch (name) {
            case "discard":
                return discard(seat);
            case "startGame":
                call(name, seat, Integer.parseInt(words[2]), cards(words[3]).toArray((Object[]) Array.newInstance(cardClass, 0)));
                break;
            case "reportDraw":
            case "reportDiscard":
                call(name, seat, card(words[2]));
                break;
            case "reportFinalMelds":
                ArrayList<Object> melds = new ArrayList<>();
                if (!words[2].equals("-")) for (String meld : words[2].split("/")) melds.add(cards(meld));
                call(name, seat, melds);
                break;
            case "defend":
                Object own = call("getFinalMelds");
                call("reportFinalMelds", seat, own == null ? new ArrayList<>() : own);
                break;
            case "reportLayoff":
                call(name, seat, card(words[2]), cards(words[3]));
                break;
            case "reportFinalHand":
                call(name, seat, cards(words[2]));
                break;
            default:
                call(name, (Object) new int[] {seat, Integer.parseInt(words[2])});
        }
        return null;
    }

    /** One move of ours is three calls of the challenge's. */
    private String discard(int seat) throws ReflectiveOperationException {
        Object card = call("getDiscard");
        if (!namesByCard.containsKey(card)) throw new IllegalStateException("getDiscard gave " + card);
        call("reportDiscard", seat, card);
        List<?> melds = (List<?>) call("getFinalMelds");
        if (melds == null) return "{\"move\": " + quote("discard " + namesByCard.get(card)) + "}";
        String listed = melds.stream()
            .map(meld -> ((List<?>) meld).stream().map(each -> quote(namesByCard.getOrDefault(each, "?"))).collect(Collectors.joining(",", "[", "]")))
            .collect(Collectors.joining(",", "[", "]"));
        return "{\"move\": " + quote("knock " + namesByCard.get(card)) + ", \"melds\": " + listed + "}";
    }

    private Object call(String name, Object... arguments) throws ReflectiveOperationException {
        return methods.get(name).invoke(bot, arguments);
    }

    private Object card(String name) {
        return cardsByName.get(name); // null for "-"
    }

    private ArrayList<Object> cards(String names) {
        ArrayList<Object> cards = new ArrayList<>();
        if (!names.equals("-")) for (String name : names.split(",")) cards.add(card(name));
        return cards;
    }

    private static String describe(Throwable error) {
        Throwable cause = error;
        for (int depth = 0; depth < 20 && cause.getCause() != null; depth++) cause = cause.getCause();
        StackTraceElement[] trace = cause.getStackTrace();
        return cause + (trace.length > 0 ? " at " + trace[0] : "");
    }

    private static String quote(String text) {
        return text.chars().limit(2000)
            .mapToObj(c -> c < 32 || c > 126 || c == '"' || c == '\\' ? String.format("\\u%04x", c) : String.valueOf((char) c))
            .collect(Collectors.joining("", "\"", "\""));
    }
}
