package dev.plumline.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

/**
 * Spoils good input in seeded ways. {@code -Dplumline.fuzz=100} makes a run a hundred times as
 * long, and {@code -Dplumline.test.seed} picks other input.
 */
public final class Fuzzer {
  private static final List<String> PIECES =
      List.of(
          ("\n~\r\n~\r~\t~ ~\u000b~\0~\u0085~\u2028~\u00a0~\ufeff~İ~ſ~\u212a~٣~合~😀~"
                  + "0~00~1~9~-~+~.~,~:~/~_~e~E~T~Z~x~=~==~$~%~#~@~*~&~!~?~;~|~(~)~[~]~{~}~\"~'~\\~\\\\~"
                  + "24~60~99~255~256~32768~999999999~2147483647~2147483648~13800138000~"
                  + "9223372036854775807~9223372036854775808~-9223372036854775808~99999999999999999999999~"
                  + "e308~e-324~e1001~e131071~e-16383~e999999999~e-999999999~e9999999999~"
                  + "null~NULL~true~NaN~Infinity~infinity~ BC~ pm~ UTC~+15:59:59~+18~ ago~ years~ hours~jan~J~P~"
                  + "0x~\\x~\\u0000~\\ud83d~\\n~[]~{}~[[~]]~[1:2]=~${~${A:-~''~\"\"")
              .split("~", -1));

  // A long number after a gap passes checks that look at one line or one word.
  private static final List<String> GAPS =
      List.of("", " ", "\n", "\r\n", "\t", "\u2028", "-", ".", ":");
  private static final List<String> NUMBERS =
      List.of("2147483648", "13800138000", "9".repeat(19), "9".repeat(40));

  public final Random random = new Random(Long.getLong("plumline.test.seed", 1));

  /** How often to try, given how often a quick run does. */
  public static int rounds(int quick) {
    return quick * Integer.getInteger("plumline.fuzz", 1);
  }

  public <T> T oneOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** The text with a few parts added, replaced, dropped or repeated. It has no half characters. */
  public String spoil(String good) {
    StringBuilder text = new StringBuilder(good);
    do {
      int from = random.nextInt(6) == 0 ? text.length() : random.nextInt(text.length() + 1);
      int to = Math.min(text.length(), from + random.nextInt(5));
      switch (random.nextInt(10)) {
        case 0 -> text.delete(from, to);
        case 1 -> text.insert(from, text.substring(from, to));
        case 2, 3 -> text.replace(from, to, oneOf(PIECES));
        case 4 -> text.insert(from, oneOf(PIECES) + oneOf(PIECES));
        case 5 -> text.insert(from, oneOf(GAPS) + oneOf(NUMBERS));
        case 6 -> text.append(oneOf(GAPS)).append(oneOf(NUMBERS));
        default -> text.insert(from, oneOf(PIECES));
      }
    } while (random.nextBoolean());
    return whole(text);
  }

  /**
   * The text with a part of it, or a piece, repeated to about this length. What recurses overflows
   * the stack on it, and what takes quadratic time does not end.
   */
  public String stretch(String good, int length) {
    int from = random.nextInt(good.length() + 1);
    String part = good.substring(from, Math.min(good.length(), from + 1 + random.nextInt(4)));
    String repeated = part.isEmpty() || random.nextBoolean() ? oneOf(PIECES) : part;
    return whole(new StringBuilder(good).insert(from, repeated.repeat(length / repeated.length())));
  }

  /** The text's UTF-8, which now and then is cut short or has a byte changed. */
  public byte[] bytes(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    if (bytes.length == 0 || random.nextInt(8) > 0) {
      return bytes;
    }
    bytes[random.nextInt(bytes.length)] = (byte) random.nextInt();
    return random.nextBoolean() ? bytes : Arrays.copyOf(bytes, random.nextInt(bytes.length));
  }

  /** A failure's kind, and where our own code met it. */
  public static String cause(Throwable failure) {
    return failure.getClass().getSimpleName()
        + Arrays.stream(failure.getStackTrace())
            .filter(frame -> frame.getClassName().startsWith("dev.plumline."))
            .limit(2)
            .toList();
  }

  /** An input, short enough for a failure's message. */
  public static String shown(String input) {
    return (input.length() <= 600
            ? input
            : input.substring(0, 300) + "…" + input.substring(input.length() - 300))
        .replace("\n", "\\n")
        .replace("\r", "\\r");
  }

  private static String whole(CharSequence text) {
    return new String(text.toString().getBytes(UTF_8), UTF_8);
  }
}
