package dev.plumline.source.file;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ListingTest {
  @TempDir Path directory;

  private void create(String... names) throws IOException {
    for (String name : names) {
      Files.createDirectories(directory.resolve(name).getParent());
      Files.writeString(directory.resolve(name), "{}");
    }
  }

  @Test
  void largeFolderIsListedLessOften() throws IOException {
    create(IntStream.range(0, 500).mapToObj(i -> i + ".json").toArray(String[]::new));
    FileEnds eager = new FileEnds(List.of(directory.toString()), Duration.ofMillis(10));
    FileEnds slow = new FileEnds(List.of(directory.toString()), Duration.ofSeconds(1));

    assertThat(List.of(eager.now().size(), slow.now().size())).containsOnly(500);
    assertThat(eager.pace()).hasMillis(100);
    assertThat(slow.pace()).hasSeconds(1);
  }

  private List<String> names(String... paths) throws IOException {
    return Listing.of(Stream.of(paths).map(path -> directory + "/" + path).toList())
        .files()
        .stream()
        .map(Listing.File::name)
        .toList();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "in             | 9.json 10.json a/1.json a/b/2.json b/3.csv",
        "in/            | 9.json 10.json a/1.json a/b/2.json b/3.csv",
        "in/*.json      | 9.json 10.json",
        "in/?.json      | 9.json",
        "in/[0-8]*      | 10.json",
        "in/[!1]*.json  | 9.json",
        "in/[b&-]/*     | b/3.csv",
        "in/*/*.*       | a/1.json b/3.csv",
        "in/**/*.json   | 9.json 10.json a/1.json a/b/2.json",
        "in/{a/b,b}/*   | a/b/2.json b/3.csv",
        "in/**.{csv,x}  | b/3.csv",
        "i?/b           | in/b/3.csv",
        "in/_SUCCESS    | _SUCCESS"
      })
  void pathStandsForTheseFilesInThisOrder(String path, String expected) throws IOException {
    create(
        "in/10.json",
        "in/9.json",
        "in/a/1.json",
        "in/a/b/2.json",
        "in/b/3.csv",
        "in/.x.json",
        "in/_SUCCESS",
        "in/_tmp/4.json");

    assertThat(names(path)).containsExactly(expected.split(" "));
  }

  @Test
  void nameThatExistsIsNoPattern() throws IOException {
    create("a{1,2}*/x?.json", "a{1,2}*/xy.json", "a1/z.json", "[2] (copy)/10:00 50%.json");

    assertThat(names("a{1,2}*/x?.json")).containsExactly("x?.json");
    assertThat(names("a{1,2}*/*.json")).containsExactly("x?.json", "xy.json");
    assertThat(names("[2] (copy)/*.json")).containsExactly("10:00 50%.json");
  }

  @Test
  void fileThatSeveralPathsOrALoopLeadToIsListedOnce() throws IOException {
    create("in/1.json");
    Files.createSymbolicLink(directory.resolve("in/loop"), directory.resolve("in"));
    Files.createSymbolicLink(directory.resolve("in/dangling"), directory.resolve("nowhere"));

    assertThat(names("in", "in/*.json")).containsExactly("1.json");
  }

  @Test
  void absentDirectoryHidesItsFilesButAnEmptyOneDoesNot() throws IOException {
    Listing listing = Listing.of(List.of(directory + "/away/*.json", directory + "/*.json"));

    assertThat(listing.hides(directory + "/away/1.json")).isTrue();
    assertThat(listing.hides(directory + "/1.json")).isFalse();
  }

  @Test
  void namesSortWithNumbersAsNumbers() {
    List<String> sorted =
        List.of(
            "0",
            "01",
            "1",
            "1.json",
            "2",
            "010",
            "99999999999999999999",
            "100000000000000000000",
            "a",
            "a1b2",
            "a1b10",
            "a2",
            "ab");
    Random random = new Random(4);
    for (int round = 0; round < 50; round++) {
      List<String> shuffled = new ArrayList<>(sorted);
      Collections.shuffle(shuffled, random);
      shuffled.sort(Comparator.comparing(Listing::sortKey));
      assertThat(shuffled).isEqualTo(sorted);
    }
  }
}
