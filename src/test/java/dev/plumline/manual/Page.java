package dev.plumline.manual;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Markdown page of the manual, cut at its headings. */
record Page(Path path, List<Section> sections) {
  private static final Pattern FENCE = Pattern.compile("(?ms)^ *```(\\w*)\\n(.*?)^ *```$");
  private static final Pattern FENCE_OR_HEADING =
      Pattern.compile(FENCE.pattern() + "|^(#+) ([^\\n]+)");

  /** A fenced block. */
  record Block(String language, String text) {}

  /** A heading, and the text from there to the next. */
  record Section(int level, String heading, String body) {
    List<Block> blocks() {
      return FENCE.matcher(body).results().map(m -> new Block(m.group(1), m.group(2))).toList();
    }

    List<String> blocks(String language) {
      return blocks().stream().filter(b -> b.language().equals(language)).map(Block::text).toList();
    }

    /** Where its links and images lead. */
    List<String> links() {
      return Pattern.compile("]\\(([^)]+)\\)")
          .matcher(FENCE.matcher(body).replaceAll("").replaceAll("`[^`]*`", ""))
          .results()
          .map(link -> link.group(1))
          .toList();
    }

    /** The name that GitHub gives it. */
    String anchor() {
      return heading.toLowerCase(Locale.ROOT).replaceAll("[^\\p{L}\\d_ -]", "").replace(' ', '-');
    }

    @Override
    public String toString() {
      return heading;
    }
  }

  static Page read(Path path) throws IOException {
    String text = Files.readString(path);
    List<Section> sections = new ArrayList<>();
    int level = 0;
    String heading = "";
    int from = 0;
    for (Matcher found = FENCE_OR_HEADING.matcher(text); found.find(); ) {
      if (found.group(3) != null) {
        sections.add(new Section(level, heading, text.substring(from, found.start())));
        level = found.group(3).length();
        heading = found.group(4);
        from = found.end();
      }
    }
    sections.add(new Section(level, heading, text.substring(from)));
    return new Page(path, sections);
  }

  static List<Page> all() throws IOException {
    List<Path> paths = new ArrayList<>(List.of(Path.of("README.md"), Path.of("CONTRIBUTING.md")));
    for (String folder : List.of("docs", "examples")) {
      try (Stream<Path> files = Files.walk(Path.of(folder), 2)) {
        files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(paths::add);
      }
    }
    List<Page> pages = new ArrayList<>();
    for (Path path : paths) {
      pages.add(read(path));
    }
    return pages;
  }

  /** The texts of its fenced blocks in this language. */
  List<String> blocks(String language) {
    return sections.stream().flatMap(section -> section.blocks(language).stream()).toList();
  }
}
