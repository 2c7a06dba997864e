package dev.plumline.source.file;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The files that a job's paths stand for at one moment.
 *
 * @param files in name order, each once
 * @param absent the directories that should have been listed but are not there, each ending in /
 */
record Listing(List<File> files, List<String> absent) {
  private static final Pattern EVERYTHING = Glob.compile("**");
  private static final int FILES_A_SECOND = 5000;
  private static final Pattern NUMBER = Pattern.compile("0*(\\d+)");

  /**
   * One file.
   *
   * @param name its path below the directory that the job names
   */
  record File(String path, String name, long size) {}

  static Listing of(List<String> paths) throws IOException {
    Map<String, File> files = new TreeMap<>();
    List<String> absent = new ArrayList<>();
    for (String written : paths) {
      String path = written.replaceFirst("(?<=[^/:])/+$", "");
      InputStore store = InputStore.of(path);
      InputStore.Item exact = store.find(path);
      if (exact != null && !exact.directory()) {
        files.putIfAbsent(sortKey(path), new File(path, exact.name(), exact.size()));
        continue;
      }
      int glob = exact != null ? -1 : globStart(store, path);
      String base = glob >= 0 ? path.substring(0, glob) : path.endsWith("/") ? path : path + "/";
      if (exact == null && (glob < 0 || store.find(base) == null)) {
        absent.add(base);
      } else {
        walk(store, base, "", glob < 0 ? EVERYTHING : Glob.compile(path.substring(glob)), files);
      }
    }
    return new Listing(List.copyOf(files.values()), absent);
  }

  /**
   * Orders paths with their numbers compared as numbers, {@code 9.json} before {@code 10.json}, by
   * putting each number's length before it.
   */
  static String sortKey(String path) {
    Matcher numbers = NUMBER.matcher(path);
    String key =
        numbers.replaceAll(
            number -> Matcher.quoteReplacement("0" + (char) number.group(1).length()) + "$1");
    return key + "\0" + path;
  }

  /** The least time before the next listing, so that listing a large folder leaves time to read. */
  Duration rest() {
    return Duration.ofSeconds(files.size()).dividedBy(FILES_A_SECOND);
  }

  /** Whether a file may only seem to be gone, because its whole directory is away. */
  boolean hides(String path) {
    return absent.stream().anyMatch(path::startsWith);
  }

  /** Where the pattern begins, or -1. A directory that exists as written is no pattern. */
  private static int globStart(InputStore store, String path) throws IOException {
    int special = Glob.firstSpecial(path, 0);
    while (special >= 0) {
      int slash = path.indexOf('/', special);
      if (slash < 0 || store.find(path.substring(0, slash)) == null) {
        return path.lastIndexOf('/', special) + 1;
      }
      special = Glob.firstSpecial(path, slash);
    }
    return -1;
  }

  private static void walk(
      InputStore store, String base, String below, Pattern pattern, Map<String, File> files)
      throws IOException {
    for (InputStore.Item entry : store.list(base + below)) {
      if (entry.name().startsWith(".") || entry.name().startsWith("_")) {
        continue;
      }
      String name = below + entry.name();
      boolean matches = pattern.matcher(name).matches();
      if (entry.directory()) {
        Matcher inside = pattern.matcher(name + "/");
        if (matches || inside.matches() || inside.hitEnd()) {
          walk(store, base, name + "/", matches ? EVERYTHING : pattern, files);
        }
      } else if (matches) {
        files.putIfAbsent(sortKey(base + name), new File(base + name, name, entry.size()));
      }
    }
  }
}
