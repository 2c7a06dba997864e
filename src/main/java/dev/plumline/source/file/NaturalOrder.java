package dev.plumline.source.file;

/** Orders names with their numbers compared as numbers: {@code 9.json} before {@code 10.json}. */
final class NaturalOrder {
  private NaturalOrder() {}

  static int compare(String a, String b) {
    int i = 0;
    int j = 0;
    while (i < a.length() && j < b.length()) {
      int order;
      if (isDigit(a, i) && isDigit(b, j)) {
        String x = number(a, i);
        String y = number(b, j);
        order = x.length() == y.length() ? x.compareTo(y) : x.length() - y.length();
        i = numberEnd(a, i);
        j = numberEnd(b, j);
      } else {
        order = a.charAt(i++) - b.charAt(j++);
      }
      if (order != 0) {
        return order;
      }
    }
    int rest = (a.length() - i) - (b.length() - j);
    return rest != 0 ? rest : a.compareTo(b);
  }

  /** The digits at a place, without leading zeros. */
  private static String number(String text, int place) {
    int from = place;
    while (from < text.length() && text.charAt(from) == '0') {
      from++;
    }
    return text.substring(from, numberEnd(text, from));
  }

  private static int numberEnd(String text, int place) {
    int end = place;
    while (end < text.length() && isDigit(text, end)) {
      end++;
    }
    return end;
  }

  private static boolean isDigit(String text, int place) {
    return text.charAt(place) >= '0' && text.charAt(place) <= '9';
  }
}
