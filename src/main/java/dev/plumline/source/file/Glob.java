package dev.plumline.source.file;

import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns a glob into a regular expression over paths. The JDK's {@code PathMatcher} cannot tell
 * which directories are worth entering, does not let a double star and its slash stand for nothing,
 * and refuses a bracket or brace that is not closed.
 */
final class Glob {
  private static final Pattern SET = Pattern.compile("\\[([!^]?+)([^/\\]]+)]");
  private static final Pattern MEMBER = Pattern.compile("(.)(?:-(.))?", Pattern.DOTALL);
  private static final Pattern SPECIAL = Pattern.compile("[*?]|\\{.*}|" + SET.pattern());

  private Glob() {}

  /** The place of the first wildcard, brace or bracket at or after {@code from}, or -1. */
  static int firstSpecial(String path, int from) {
    Matcher special = SPECIAL.matcher(path);
    return special.find(from) ? special.start() : -1;
  }

  static Pattern compile(String glob) {
    StringBuilder regex = new StringBuilder();
    Matcher set = SET.matcher(glob);
    int open = 0;
    int place = 0;
    while (place < glob.length()) {
      int c = glob.codePointAt(place);
      int length = Character.charCount(c);
      if (glob.startsWith("**", place)) {
        length = glob.startsWith("**/", place) ? 3 : 2;
        regex.append(length == 3 ? "(?:.*/)?" : ".*");
      } else if (c == '*' || c == '?') {
        regex.append(c == '*' ? "[^/]*" : "[^/]");
      } else if (set.region(place, glob.length()).lookingAt()) {
        length = set.end() - place;
        regex.append(set.group(1).isEmpty() ? "(?!/)[" : "[^/");
        regex.append(MEMBER.matcher(set.group(2)).replaceAll(Glob::range)).append(']');
      } else if (c == '{' && isClosed(glob, place)) {
        open++;
        regex.append("(?:");
      } else if (open > 0 && (c == ',' || c == '}')) {
        open -= c == '}' ? 1 : 0;
        regex.append(c == '}' ? ')' : '|');
      } else {
        regex.append(Pattern.quote(Character.toString(c)));
      }
      place += length;
    }
    return Pattern.compile(regex.toString(), Pattern.DOTALL);
  }

  /** A character or a range of them, as a replacement that stands inside a regex's brackets. */
  private static String range(MatchResult member) {
    int first = member.group(1).codePointAt(0);
    int last = member.group(2) == null ? first : member.group(2).codePointAt(0);
    return Matcher.quoteReplacement(
        "\\x{%x}-\\x{%x}".formatted(Math.min(first, last), Math.max(first, last)));
  }

  private static boolean isClosed(String glob, int brace) {
    int depth = 0;
    for (int place = brace; place < glob.length(); place++) {
      if (glob.charAt(place) == '{') {
        depth++;
      } else if (glob.charAt(place) == '}' && --depth == 0) {
        return true;
      }
    }
    return false;
  }
}
